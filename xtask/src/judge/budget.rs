//! Holds what a case has cost against its budget.

use crate::base::{Finding, FindingKind};
use crate::build::Size;
use crate::platform::EndState;
use crate::spec::{Limit, Resource};

/// How one case stands against its budget.
#[derive(Default)]
pub struct BudgetCheck {
    pub findings: Vec<Finding>,
    /// The budget's entries that the run has not measured.
    pub unchecked: Vec<Resource>,
}

/// `size` is that of the case's function.
pub fn check_budget(budget: &[Limit], end: &EndState, size: Option<Size>) -> BudgetCheck {
    let mut check = BudgetCheck::default();
    for Limit { resource, most, at } in budget {
        match spent(*resource, end, size) {
            None => check.unchecked.push(*resource),
            Some(spent) if spent > *most => {
                let message = format!("{resource}: {spent} is over the budget of {most}, by {}", spent - most);
                check.findings.push(Finding {
                    expected: Some(most.to_string()),
                    actual: Some(spent.to_string()),
                    ..Finding::new(FindingKind::Budget, message).with_source(at)
                });
            }
            Some(_) => {}
        }
    }
    check
}

fn spent(resource: Resource, end: &EndState, size: Option<Size>) -> Option<u64> {
    match resource {
        Resource::Cycles => end.counters.cycles,
        Resource::Instructions => end.counters.instructions,
        Resource::Imiss => end.counters.imiss,
        Resource::LdStall => end.counters.ld_stall,
        Resource::TcdmCont => end.counters.tcdm_cont,
        Resource::CodeBytes => size.map(|size| size.code_bytes),
        Resource::DataBytes => size.map(|size| size.data_bytes),
        Resource::StackBytes => Size::stack_bytes(size, end.stack_bytes).map(u64::from),
    }
}
