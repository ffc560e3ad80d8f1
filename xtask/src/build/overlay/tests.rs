//! Builds a small project with the host's real compiler, with and without an overlay.

use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::sync::Arc;

use crate::base::{Cache, SourceLine, files, process};
use crate::build::{BuildSettings, Builder, Built, Flavor, Instrument, Request, Role, Target};
use crate::config::{Project, Sources};
use crate::spec::Signature;

/// The constructor runs before the harness, so a program prints its answer without being given a job.
const PRINTER: &str = r#"#include <stdio.h>
#include <unistd.h>
#include <sys/syscall.h>
int answer(void);
__attribute__((constructor)) static void print(void) {
    dprintf(1, "%d", answer());
    syscall(SYS_exit_group, 0);
}
"#;

/// The answer is 12 only if each `#include "…"` finds the header that it finds in a plain build.
const KERNEL: &str = r#"#include "tens.h"
#include "outer.h"
int answer(void) { return TENS + ONES; }
"#;

struct Fixture {
    folder: tempfile::TempDir,
}

impl Fixture {
    fn new() -> Self {
        let fixture = Self { folder: tempfile::Builder::new().prefix("an øverlay ").tempdir().unwrap() };
        for (name, text) in [
            ("crosscheck.toml", ""),
            ("printer.c", PRINTER),
            ("src/kernel.c", KERNEL),
            ("src/tens.h", "#define TENS 10"),
            ("quoted/tens.h", "#define TENS 70"),
            ("quoted/outer.h", "#include \"ones.h\""),
            ("include/ones.h", "#define ONES 2"),
            ("src/ones.h", "#define ONES 7"),
        ] {
            files::write_bytes(&fixture.path(name), text).unwrap();
        }
        fixture
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn overlaid(&self, text: &str) -> Flavor {
        let mut flavor = Flavor::default();
        flavor.overlay.replace(self.path("src/kernel.c"), text);
        flavor
    }

    /// Builds as a new run would, with the kernel in the library. Also gives how many files were compiled.
    fn build(&self, flavor: &Flavor) -> (Built, usize) {
        let root = self.folder.path();
        let project = Project::find(root).unwrap();
        let platform = project.platform("host").unwrap();
        let device = project.device("riscy", &platform).unwrap();
        let library = Sources {
            files: vec![self.path("src/kernel.c")],
            include: vec![self.path("include")],
            flags: vec!["-iquote".to_owned(), "quoted".to_owned()],
            ..Sources::default()
        };
        let cache = Cache::open(self.path("cache")).unwrap();
        let settings = BuildSettings::new(cache, root, &library, None, Vec::new()).unwrap();
        let target = Target::for_kernels(&settings, &platform, &device, flavor).unwrap();
        let signatures = [Signature {
            symbol: "answer".to_owned(),
            variables: Vec::new(),
            custom: Vec::new(),
            file_scope: None,
            setup: None,
            passed: Vec::new(),
            returns: None,
            inline: false,
        }];
        let own = Arc::new(Sources { files: vec![self.path("printer.c")], ..Sources::default() });
        let role = Role::Kernel { versions: vec!["answer"] };
        let requests = [Request { testset: "answer", own, signatures: &signatures, role }];
        let built = Builder::build(&target, &requests).remove(0);
        (built, settings.compiled())
    }

    /// Checks what the program of `flavor` prints, and gives how many files were compiled for that program.
    #[track_caller]
    fn check(&self, flavor: &Flavor, expected: &str) -> usize {
        let (built, compiled) = self.build(flavor);
        assert_eq!(built.defined_in, ["src/kernel.c"]);
        assert_eq!(process::run(Command::new(&built.program.unwrap().elf)).unwrap().output, expected);
        compiled
    }
}

#[test]
fn an_overlay_changes_its_own_build_and_nothing_else() {
    let fixture = Fixture::new();
    let minus = fixture.overlaid(&KERNEL.replace('+', "-"));
    let times = fixture.overlaid(&KERNEL.replace('+', "*"));
    fixture.check(&minus, "8");
    assert_eq!(fixture.check(&Flavor::default(), "12"), 1);
    assert_eq!(fixture.check(&times, "20"), 1);
    assert_eq!(fixture.check(&minus, "8"), 0);
    assert_eq!(fixture.check(&Flavor::default(), "12"), 0);
    assert_eq!(fs::read_to_string(fixture.path("src/kernel.c")).unwrap(), KERNEL);

    fs::write(fixture.path("src/tens.h"), "#define TENS 30").unwrap();
    fixture.check(&minus, "28");
    let by_macro = "#define NAME \"tens.h\"\n#include NAME\nint answer(void) { return TENS; }";
    fixture.check(&fixture.overlaid(by_macro), "30");
}

#[test]
fn an_overlay_has_the_name_of_its_source() {
    let fixture = Fixture::new();
    let (broken, _) = fixture.build(&fixture.overlaid("\nint answer(void) { return nothing; }"));
    assert!(broken.tool_errors()[0].starts_with("src/kernel.c:2:"), "{:?}", broken.tool_errors());
    let finding = broken.program.unwrap_err();
    assert_eq!(finding.message, "src/kernel.c does not compile");
    assert_eq!(finding.source, Some(SourceLine::new("src/kernel.c", 2)));

    // The function can end without a value, so the sanitizer patches the replacement in its turn.
    let mut flavor = fixture.overlaid("volatile int on = 1;\n\nint answer(void) { if (on) return 5; }");
    flavor.instrument = Instrument { operation: true, ..Instrument::default() };
    fixture.check(&flavor, "5");
    let elf = fixture.build(&flavor).0.program.unwrap().elf.clone();
    let bytes = fs::read(&elf).unwrap();
    let file = object::File::parse(&*bytes).unwrap();
    let address = object::ObjectSymbol::address(&object::Object::symbol_by_name(&file, "answer").unwrap());
    let debug_information = addr2line::Loader::new(&elf).unwrap();
    let place = debug_information.find_location(address).unwrap().unwrap();
    assert_eq!(place.file, fixture.path("src/kernel.c").to_str());
    assert_eq!(place.line, Some(3));
    assert!(!String::from_utf8_lossy(&bytes).contains("cache/scratch"));
}
