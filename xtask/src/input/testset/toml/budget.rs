//! The key `budget`, which gives the most that a case may cost.

use std::sync::Arc;

use crate::base::{Node, Result};
use crate::input::testset::expression::Expression;
use crate::input::testset::names::Names;
use crate::input::testset::scope::Scope;
use crate::spec::{Limit, Resource};

#[derive(Default)]
pub struct WrittenBudget(Vec<(Resource, Expression)>);

impl WrittenBudget {
    pub fn read(node: &Node, names: &Names) -> Result<Self> {
        let mut limits = Vec::new();
        for entry in &node.map()?.entries {
            let resource = entry.key_at.choose("counter or size", &entry.key, Resource::NAMED)?;
            limits.push((resource, Expression::read(&entry.node, names)?));
        }
        Ok(Self(limits))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// A fraction is rounded down, since every cost is a whole number.
    pub fn resolve(&self, scope: &Arc<Scope>) -> Result<Vec<Limit>> {
        let mut limits = Vec::new();
        for (resource, expression) in &self.0 {
            let most = expression.number(scope)?.to_f64();
            if most < 0.0 || most.is_nan() {
                return Err(expression.at.error(format!("{most} is no budget for {resource}")));
            }
            limits.push(Limit { resource: *resource, most: most as u64, at: expression.at.clone() });
        }
        Ok(limits)
    }
}
