//! The key `tolerance` of an output or of the return value, which says how far a result may lie from its reference.

use std::sync::Arc;

use crate::base::{Result, Table};
use crate::input::testset::expression::Expression;
use crate::input::testset::names::Names;
use crate::input::testset::scope::Scope;
use crate::spec::Tolerance;

#[derive(Default)]
pub struct WrittenTolerance {
    abs: Option<Expression>,
    rel: Option<Expression>,
    ulp: Option<Expression>,
    snr_db: Option<Expression>,
}

impl WrittenTolerance {
    /// Reads the key `tolerance` of `owner`. Without that key, nothing is tolerated.
    pub fn read(owner: &Table, names: &Names) -> Result<Self> {
        let Some(node) = owner.get("tolerance") else { return Ok(Self::default()) };
        let table = node.map().map_err(|error| error.hint("say which kind: { abs = 1 }, or rel, ulp, snr_db"))?;
        table.only(&["abs", "rel", "ulp", "snr_db"])?;
        Ok(Self {
            abs: Expression::optional(table, "abs", names)?,
            rel: Expression::optional(table, "rel", names)?,
            ulp: Expression::optional(table, "ulp", names)?,
            snr_db: Expression::optional(table, "snr_db", names)?,
        })
    }

    pub fn resolve(&self, scope: &Arc<Scope>) -> Result<Tolerance> {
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
