//! Two other ways to run the benchmark's 1,200 products on QEMU. Each splits them over the cores.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use minijinja::{context, render};
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};
use rayon::prelude::*;

use crate::{CORES, succeed};

const COMPILE: &str = "-O2 -march=rv32imafc -mabi=ilp32f --specs=picolibc.specs --oslib=semihost \
    -Wl,--defsym=__flash=0x80000000,--defsym=__flash_size=0x2000000,--defsym=__ram=0x82000000,--defsym=__ram_size=0x2000000";
const SIMULATE: &str = "-M virt -m 128M -bios none -nodefaults -display none -icount shift=0,sleep=off \
    -semihosting-config enable=on,target=native -kernel program.elf";

struct Product {
    shape: [usize; 3],
    a: Vec<i32>,
    b: Vec<i32>,
}

impl Product {
    fn share_of(core: usize) -> Vec<Self> {
        let mut random = ChaCha8Rng::seed_from_u64(core as u64);
        let mut values = |count: usize| (0..count).map(|_| random.next_u32() as i32).collect();
        let shapes = (core..1200).step_by(CORES).map(|at| [20 + at / 100, 20 + at / 10 % 10, 20 + at % 10]);
        shapes.map(|shape @ [m, n, o]| Self { shape, a: values(m * n), b: values(n * o) }).collect()
    }

    fn result(&self) -> Vec<i32> {
        let [m, n, o] = self.shape;
        let term = |at: usize, j: usize| self.a[at / o * n + j].wrapping_mul(self.b[j * o + at % o]);
        (0..m * o).map(|at| (0..n).map(|j| term(at, j)).fold(0, i32::wrapping_add)).collect()
    }
}

fn bytes(words: impl IntoIterator<Item = i32>) -> Vec<u8> {
    words.into_iter().flat_map(i32::to_le_bytes).collect()
}

fn build(project: &Path, name: &str, main: &str) -> PathBuf {
    let folder = project.join(name);
    fs::create_dir_all(&folder).unwrap();
    fs::write(folder.join("main.c"), main).unwrap();
    let files = ["main.c", "../kernel.c", "-o", "program.elf"];
    succeed(Command::new("riscv64-unknown-elf-gcc").args(COMPILE.split_whitespace()).args(files).current_dir(&folder));
    folder
}

fn simulate(folder: &Path) {
    succeed(Command::new("qemu-system-riscv32").args(SIMULATE.split_whitespace()).current_dir(folder));
}

/// Prepares a bare streaming loop and its inputs, checks it once, and gives the part to time.
pub fn floor(project: &Path) -> impl Fn() {
    let prepare = |core: usize| {
        let (folder, share) =
            (build(project, &format!("floor{core}"), include_str!("floor.c")), Product::share_of(core));
        let inputs = share.iter().flat_map(|p| [&p.shape.map(|size| size as i32)[..], &p.a, &p.b].concat());
        fs::write(folder.join("inputs"), bytes(inputs)).unwrap();
        simulate(&folder);
        assert!(fs::read(folder.join("outputs")).unwrap() == bytes(share.iter().flat_map(Product::result)));
        folder
    };
    let folders: Vec<PathBuf> = (0..CORES).map(prepare).collect();
    move || folders.par_iter().for_each(|folder| simulate(folder))
}

/// Generates programs with the data in them, compiles them and runs them.
pub fn usual(project: &Path) {
    let list = |values: &[i32]| values.iter().map(i32::to_string).collect::<Vec<_>>().join(", ");
    (0..CORES).into_par_iter().for_each(|core| {
        let case = |p: &Product| {
            let [m, n, o] = p.shape;
            context! { m, n, o, a => list(&p.a), b => list(&p.b), c => list(&p.result()) }
        };
        let cases: Vec<_> = Product::share_of(core).iter().map(case).collect();
        simulate(&build(project, &format!("usual{core}"), &render!(include_str!("usual.c.jinja"), cases)));
    });
}
