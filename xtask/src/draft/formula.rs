//! Expressions in the variables of a draft, such as `taps + block - 1`.

/// One value for each variable of a model.
pub type Values = Vec<i64>;

/// The numbers are those of variables.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Factor {
    Variable(usize),
    Least(usize, usize),
    Greatest(usize, usize),
    Quotient(usize, usize),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Term {
    pub coefficient: i64,
    pub factors: Vec<Factor>,
}

/// `(terms + constant) // divisor`
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Formula {
    pub terms: Vec<Term>,
    pub constant: i64,
    pub divisor: i64,
}

impl Factor {
    pub fn value(self, values: &[i64]) -> i64 {
        match self {
            Self::Variable(only) => values[only],
            Self::Least(a, b) => values[a].min(values[b]),
            Self::Greatest(a, b) => values[a].max(values[b]),
            Self::Quotient(a, b) => values[a].checked_div(values[b]).unwrap_or(0),
        }
    }

    fn show(self, names: &[&str]) -> String {
        match self {
            Self::Variable(only) => names[only].to_owned(),
            Self::Least(a, b) => format!("min({}, {})", names[a], names[b]),
            Self::Greatest(a, b) => format!("max({}, {})", names[a], names[b]),
            Self::Quotient(a, b) => format!("{} // {}", names[a], names[b]),
        }
    }
}

impl Term {
    pub fn product(variables: &[usize]) -> Self {
        Self { coefficient: 1, factors: variables.iter().copied().map(Factor::Variable).collect() }
    }

    pub fn times(&self, coefficient: i64) -> Self {
        Self { coefficient, factors: self.factors.clone() }
    }

    pub fn value(&self, values: &[i64]) -> i64 {
        self.factors.iter().fold(self.coefficient, |product, factor| product.saturating_mul(factor.value(values)))
    }

    /// The term's variables, if the term is only their product and a coefficient.
    pub fn variables(&self) -> Option<Vec<usize>> {
        self.factors.iter().map(|factor| if let Factor::Variable(only) = factor { Some(*only) } else { None }).collect()
    }

    /// The term without its sign.
    fn show(&self, names: &[&str]) -> String {
        let mut parts: Vec<String> = self.factors.iter().map(|factor| factor.show(names)).collect();
        if self.coefficient.abs() != 1 {
            if let [Factor::Quotient(..)] = self.factors[..] {
                parts[0] = format!("({})", parts[0]);
            }
            parts.insert(0, self.coefficient.abs().to_string());
        }
        parts.join(" * ")
    }
}

impl Formula {
    pub fn sum(terms: Vec<Term>, constant: i64) -> Self {
        Self { terms, constant, divisor: 1 }
    }

    /// The sum of some variables and a constant.
    pub fn of_variables(variables: &[usize], constant: i64) -> Self {
        Self::sum(variables.iter().map(|&variable| Term::product(&[variable])).collect(), constant)
    }

    pub fn value(&self, values: &[i64]) -> i64 {
        (self.terms.iter().map(|term| term.value(values)).sum::<i64>() + self.constant).div_euclid(self.divisor)
    }

    /// Whether the constant is one that a mistake would give, as in `n + 1`. Lengths that are added overlap by one
    /// element, as in `a + b - 1`.
    pub fn has_odd_constant(&self) -> bool {
        let of_overlaps = 1 - self.terms.iter().map(|term| term.coefficient).sum::<i64>();
        let is_usual = self.constant == 0 || self.constant == of_overlaps || self.constant == self.divisor - 1;
        !self.terms.is_empty() && !is_usual
    }

    /// `names` are those of all variables.
    pub fn show(&self, names: &[&str]) -> String {
        let mut parts: Vec<(bool, String)> =
            self.terms.iter().map(|term| (term.coefficient < 0, term.show(names))).collect();
        if self.constant != 0 || parts.is_empty() {
            parts.push((self.constant < 0, self.constant.abs().to_string()));
        }
        parts.sort_by_key(|(is_negative, _)| *is_negative);
        let signed =
            parts.iter().map(|(is_negative, part)| format!(" {} {part}", if *is_negative { '-' } else { '+' }));
        let sum = signed.collect::<String>().trim_start_matches(" + ").to_owned();
        match (self.divisor, parts.len()) {
            (1, _) => sum,
            (divisor, 1) => format!("{sum} // {divisor}"),
            (divisor, _) => format!("({sum}) // {divisor}"),
        }
    }
}
