//! The keys `tolerance` and `skip_check`, which say how far a result may lie from its reference.

use std::sync::Arc;

use crate::base::{Node, Result, Table};
use crate::input::testset::expression::{Expression, flag_or};
use crate::input::testset::names::Names;
use crate::input::testset::scope::Scope;
use crate::spec::Tolerance;

struct WrittenTolerance {
    abs: Option<Expression>,
    rel: Option<Expression>,
    ulp: Option<Expression>,
    snr_db: Option<Expression>,
}

impl WrittenTolerance {
    fn read(node: &Node, names: &Names) -> Result<Self> {
        let table = node.map().map_err(|error| error.hint("say which kind: { abs = 1 }, or rel, ulp, snr_db"))?;
        table.only(&["abs", "rel", "ulp", "snr_db"])?;
        Ok(Self {
            abs: Expression::optional(table, "abs", names)?,
            rel: Expression::optional(table, "rel", names)?,
            ulp: Expression::optional(table, "ulp", names)?,
            snr_db: Expression::optional(table, "snr_db", names)?,
        })
    }

    fn resolve(&self, scope: &Arc<Scope>) -> Result<Tolerance> {
        // A floor of 0 dB would pass an output of all zeros. So in `60 if float else 0`, the 0 means no floor.
        let snr_db = amount(&self.snr_db, scope)?.filter(|floor| *floor > 0.0);
        Ok(Tolerance {
            abs: amount(&self.abs, scope)?.unwrap_or(0.0),
            rel: amount(&self.rel, scope)?.unwrap_or(0.0),
            ulp: amount(&self.ulp, scope)?.unwrap_or(0.0),
            snr_db,
            is_pulp_dsp: false,
        })
    }
}

/// The keys `tolerance` and `skip_check` of a result.
pub struct WrittenComparison {
    tolerance: Option<WrittenTolerance>,
    skip_check: Option<Expression>,
}

impl WrittenComparison {
    pub fn read(owner: &Table, names: &Names) -> Result<Self> {
        Ok(Self {
            tolerance: owner.optional("tolerance", |node| WrittenTolerance::read(node, names))?,
            skip_check: Expression::optional(owner, "skip_check", names)?,
        })
    }

    /// Gives the result's tolerance, or nothing if the result is not compared. A key that is left out changes nothing
    /// in `usual`.
    pub fn resolve(&self, usual: Option<Tolerance>, scope: &Arc<Scope>) -> Result<Option<Tolerance>> {
        if flag_or(&self.skip_check, usual.is_none(), scope)? {
            return Ok(None);
        }
        match &self.tolerance {
            Some(tolerance) => tolerance.resolve(scope).map(Some),
            None => Ok(Some(usual.unwrap_or_default())),
        }
    }

    pub fn is_given(&self) -> bool {
        self.tolerance.is_some() || self.skip_check.is_some()
    }
}

/// Evaluates one part of a tolerance. An expression that gives `none` counts as left out.
fn amount(written: &Option<Expression>, scope: &Arc<Scope>) -> Result<Option<f64>> {
    let Some(expression) = written else { return Ok(None) };
    let value = expression.value(scope)?;
    if value.is_none() {
        return Ok(None);
    }
    let amount = expression.to_number(&value)?.to_f64();
    if amount < 0.0 || !amount.is_finite() {
        return Err(expression.at.error(format!("a tolerance is finite and not negative, and this is {amount}")));
    }
    Ok(Some(amount))
}
