//! A plan whose tests have their programs.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::base::{Finding, Inputs, Result};
use crate::build::{BuildSettings, Flavor, Program, Size, Target};
use crate::config::{PlatformConfig, Sanitizers};
use crate::plan::{Case, Plan, PlanningIssue, Site, Test, TestInfo};
use crate::reference::ReferencePrograms;
use crate::spec::stepped::{Instructions, Interleaving};

/// What every build of a run shares.
pub struct BuildContext<'a> {
    pub settings: BuildSettings,
    /// The platform that runs the kernels under test.
    pub platform: &'a PlatformConfig,
    /// The platform that runs C references.
    pub host: &'a PlatformConfig,
    pub sanitizers: &'a Sanitizers,
    /// Coverage is that of the code without sanitizers, so a sanitized run then builds that flavor too.
    pub measures_coverage: bool,
    /// Whether the judged programs can send the operands of their comparisons.
    pub sends_comparisons: bool,
}

impl BuildContext<'_> {
    /// The compiler and the harness for code that runs at `site` with no instrumentation.
    pub fn plain_target<'t>(&'t self, site: &'t Site) -> Result<Target<'t>> {
        Target::for_kernels(&self.settings, &site.platform, &site.device, &Flavor::default())
    }
}

pub struct BuiltPlan<'p> {
    /// The plan's tests in their order, but for those whose function is defined twice.
    pub tests: Vec<BuiltTest<'p>>,
    /// The plan's issues, and then those that building has found.
    pub issues: Vec<PlanningIssue>,
    /// How the kernels were compiled, by the name of the device.
    pub compilers: BTreeMap<String, ToolRecord>,
    /// The instructions that no case holds. The list is absent where the plan has no instruction tests.
    pub uncovered: Option<Vec<String>>,
}

/// How one device's code was compiled, as report.json stores it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ToolRecord {
    pub compiler: String,
    pub version: String,
    pub flags: Vec<String>,
}

pub struct BuiltTest<'p> {
    pub test: &'p Test,
    pub program: TestProgram<'p>,
    /// The source that defines the test's function. A function of the C library, or a macro, has none.
    pub defined_in: Option<String>,
    /// What the user should know of the code that was linked.
    pub warnings: Vec<String>,
}

/// What building has made of a test.
pub enum TestProgram<'p> {
    /// Nothing was built: all of the test's cases are skipped, or the run was interrupted.
    NotBuilt,
    /// The compiler has refused the test just as its `expect_error` says, so its cases pass.
    RefusedAsExpected,
    /// Every case of the test fails with this finding.
    Failed(Finding),
    Kernel(BuiltKernel),
    Instructions(Vec<InstructionCase<'p>>),
    Interleavings(Vec<BuiltInterleaving<'p>>),
}

/// A kernel with all the programs that it takes to judge its cases. An executor needs nothing else of a test.
#[derive(Clone)]
pub struct BuiltKernel {
    pub test: TestInfo,
    /// The program whose results are judged.
    pub program: Arc<Program>,
    /// The same kernel in the other flavors that the run needs, such as those of the sanitizers `race` and `value`.
    pub flavors: HashMap<Flavor, Arc<Program>>,
    pub references: ReferencePrograms,
    /// The room that the function takes, where the program is the plain code for a chip.
    pub size: Option<Size>,
    /// The user's sources that are linked into `program`.
    pub sources: Vec<String>,
    /// What went into `program`.
    pub inputs: Vec<Arc<Inputs>>,
}

/// One case of an instruction test.
pub struct InstructionCase<'p> {
    pub test: &'p TestInfo,
    pub case: &'p Case,
    /// The site under test, and then its oracles.
    pub sites: &'p [Site],
    /// The case as each of `sites` has it, since addresses differ between platforms.
    pub assembled: Vec<AssembledCase>,
}

pub struct AssembledCase {
    pub instructions: Instructions,
    pub code: Result<Vec<u8>, Finding>,
}

/// One case of an interleaving test. Each has its own program, since the cases differ in their optimisation.
pub struct BuiltInterleaving<'p> {
    pub test: &'p TestInfo,
    pub case: &'p Case,
    pub site: &'p Site,
    pub rules: Interleaving,
    pub program: Result<Arc<Program>, Finding>,
    /// What went into `program`.
    pub inputs: Vec<Arc<Inputs>>,
}

impl BuiltKernel {
    /// The program that has the user's code as it is really built. A sanitized run has it only for coverage.
    pub fn plain_program(&self) -> &Arc<Program> {
        self.flavors.get(&Flavor::default()).unwrap_or(&self.program)
    }
}

impl<'p> BuiltTest<'p> {
    pub(super) fn new(test: &'p Test, program: TestProgram<'p>) -> Self {
        Self { test, program, defined_in: None, warnings: Vec::new() }
    }

    pub fn kernel(&self) -> Option<&BuiltKernel> {
        if let TestProgram::Kernel(kernel) = &self.program { Some(kernel) } else { None }
    }

    /// Why the test, or the first of its cases that has its own code, does not build.
    pub fn failure(&self) -> Option<&Finding> {
        match &self.program {
            TestProgram::NotBuilt | TestProgram::RefusedAsExpected | TestProgram::Kernel(_) => None,
            TestProgram::Failed(finding) => Some(finding),
            TestProgram::Instructions(cases) => {
                cases.iter().flat_map(|case| &case.assembled).find_map(|assembled| assembled.code.as_ref().err())
            }
            TestProgram::Interleavings(cases) => cases.iter().find_map(|case| case.program.as_ref().err()),
        }
    }

    /// What went into the test's programs, its references among them.
    pub fn inputs(&self) -> Vec<&Arc<Inputs>> {
        match &self.program {
            TestProgram::Kernel(kernel) => kernel.inputs.iter().chain(&kernel.references.inputs).collect(),
            TestProgram::Interleavings(cases) => cases.iter().flat_map(|case| &case.inputs).collect(),
            _ => Vec::new(),
        }
    }
}

impl<'p> BuiltPlan<'p> {
    /// What is left of a plan when an interrupt has cut its build short.
    pub fn unbuilt(plan: &'p Plan) -> Self {
        let tests = plan.tests.iter().map(|test| BuiltTest::new(test, TestProgram::NotBuilt)).collect();
        Self { tests, issues: plan.issues.clone(), compilers: BTreeMap::new(), uncovered: None }
    }

    /// The tests that remain of the plan.
    pub fn planned_tests(&self) -> impl Iterator<Item = &'p Test> {
        self.tests.iter().map(|built| built.test)
    }

    pub fn has_kernels(&self) -> bool {
        self.tests.iter().any(|built| built.kernel().is_some())
    }

    /// Whether everything that should build has built.
    pub fn is_all_built(&self) -> bool {
        self.tests.iter().all(|built| built.failure().is_none())
    }

    /// What went into all the programs. Each object's inputs come once, however many programs share the object.
    pub fn inputs(&self) -> Vec<&Inputs> {
        let mut seen = HashSet::new();
        let all = self.tests.iter().flat_map(BuiltTest::inputs);
        all.filter(|inputs| seen.insert(Arc::as_ptr(inputs))).map(Arc::as_ref).collect()
    }

    /// The source of each test's function, by the test's name.
    pub fn defined_in(&self) -> BTreeMap<String, String> {
        self.tests.iter().filter_map(|built| Some((built.test.info.name(), built.defined_in.clone()?))).collect()
    }

    /// The size of each test's function, by the test's name.
    pub fn sizes(&self) -> BTreeMap<String, Size> {
        self.tests.iter().filter_map(|built| Some((built.test.info.name(), built.kernel()?.size?))).collect()
    }

    /// The warnings of each test's build, by the test's name.
    pub fn warnings(&self) -> BTreeMap<String, Vec<String>> {
        self.tests.iter().map(|built| (built.test.info.name(), built.warnings.clone())).collect()
    }
}
