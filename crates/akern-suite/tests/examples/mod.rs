//! The examples of `akern`, which assert their own results. On `check`, passing also means that it reported nothing.
//!
//! They are files of another package, and so cannot be in this one's library.

use akern::{Device, Result};
use akern_suite::support::{is_interpreted, needs_no_compiler};
use akern_suite::{Case, full, needs_f64};

macro_rules! examples {
    ($($name:ident $path:literal => $run:expr;)*) => {
        $(
            #[expect(dead_code, reason = "its `main` is not called")]
            #[path = $path]
            mod $name;
        )*

        pub fn cases() -> Vec<Case> {
            vec![$(Case::new("akern_suite::kernels::examples", stringify!($name), $run)),*]
        }
    };
}

examples! {
    dynamics "../../../akern/examples/dynamics/main.rs" => run_dynamics;
    histogram "../../../akern/examples/histogram.rs" => histogram::run;
    matrix_product "../../../akern/examples/matrix_product.rs" => matrix_product::run;
    query "../../../akern/examples/query.rs" => run_query;
    stencil "../../../akern/examples/stencil.rs" => stencil::run;
    transpose "../../../akern/examples/transpose.rs" => transpose::run;
    tree_reduction "../../../akern/examples/tree_reduction.rs" => tree_reduction::run;
    vector_add "../../../akern/examples/vector_add.rs" => vector_add::run;
}

/// A thin gas has four cells a side with few atoms. In 30 steps it needs new lists once.
fn run_dynamics(device: &Device) -> Result<()> {
    needs_f64(device);
    needs_no_compiler(device);
    let (start, steps) = match (full(), device.is_host(), is_interpreted(device)) {
        (true, true, _) => (dynamics::lattice(13, 1.1), 1000),
        (true, _, false) => (dynamics::lattice(6, 2.3), 1000),
        _ => (dynamics::lattice(6, 2.3), 30),
    };
    dynamics::run(device, start, steps).map(drop)
}

fn run_query(device: &Device) -> Result<()> {
    needs_no_compiler(device);
    query::run(device)
}
