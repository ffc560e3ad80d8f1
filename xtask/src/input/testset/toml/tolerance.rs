//! `tolerance = { … }`

use std::sync::Arc;

use crate::base::{Result, Table};
use crate::input::testset::expression::{Expression, Names, Scope};
use crate::spec::Tolerance;

const KEYS: [&str; 4] = ["abs", "rel", "ulp", "snr_db"];

#[derive(Default)]
pub struct WrittenTolerance([Option<Expression>; 4]);

impl WrittenTolerance {
    /// From the `tolerance` key of `owner`, if it has one.
    pub fn read(owner: &Table, names: &Names) -> Result<Self> {
        let mut written = Self::default();
        if let Some(node) = owner.get("tolerance") {
            let table = node.table(&KEYS).map_err(|error| match error.hint {
                Some(_) => error,
                None => error.hint("say which kind: { abs = 1 }, or rel, ulp, snr_db"),
            })?;
            for (slot, key) in written.0.iter_mut().zip(KEYS) {
                *slot = table.optional(key, |node| Expression::read(node, names))?;
            }
        }
        Ok(written)
    }

    pub fn resolve(&self, scope: &Arc<Scope>) -> Result<Tolerance> {
        let amount = |written: &Option<Expression>| {
            let Some(expression) = written else { return Ok(None) };
            let value = expression.value(scope)?;
            if value.is_none() {
                return Ok(None);
            }
            match expression.to_number(&value)?.to_f64() {
                amount if amount.is_finite() && amount >= 0.0 => Ok(Some(amount)),
                amount => {
                    Err(expression.at.error(format!("a tolerance is finite and not negative, and this is {amount}")))
                }
            }
        };
        let [abs, rel, ulp, snr_db] = self.0.each_ref().map(amount);
        // A floor of 0 dB would pass an output of all zeros, so `60 if float else 0` means none.
        let snr_db = snr_db?.filter(|floor| *floor > 0.0);
        Ok(Tolerance {
            abs: abs?.unwrap_or(0.0),
            rel: rel?.unwrap_or(0.0),
            ulp: ulp?.unwrap_or(0.0),
            snr_db,
            is_pulp_dsp: false,
        })
    }
}
