//! Source text for the C family: OpenCL C, CUDA C++ and HIP. [`wgsl`] is for wgpu.
//!
//! [`c_source`] runs the [`passes`], then writes what is left. [`Source::launches`] and [`status`]
//! are the host's side of the text.

mod abi;
mod atomics;
mod dialect;
mod entry;
mod expression;
mod names;
mod options;
mod report;
mod statement;
pub mod status;
#[cfg(test)]
mod tests;
mod types;
mod vectors;
pub mod wgsl;
mod writer;

pub use abi::{BadRequest, Dialect, Launch, Print, Request, Source};
pub use options::{
    CUDA_HIP_FEATURES, OpenClSubgroups, SubgroupExtensions, hiprtc_options, nvrtc_options, opencl_options,
};

use crate::passes::{self, one_barrier, walk};
use crate::{BinaryOp, Builtin, Error, Expression, Features, Kernel, Operation, Space};

/// Lowers a valid kernel for a device with these features, and writes it in a dialect.
pub fn c_source(kernel: &Kernel, dialect: Dialect, features: &Features) -> Result<Source, Error> {
    require_distinct_parameters(kernel)?;
    let mut lowered = passes::lower(kernel.clone(), features)?;
    let is_flattened = !features.conditional_barriers && one_barrier::has_conditional_barrier(&lowered);
    if is_flattened {
        lowered = one_barrier::flatten(lowered);
    }
    let is_exchange = |operation: &Operation| matches!(operation, Operation::Let(_, Expression::Subgroup(_)));
    let can_hang = dialect == Dialect::Cuda && walk::any(&lowered.body, &is_exchange);
    let first_split = can_hang.then(|| passes::first_split_of_subgroup(kernel, &lowered)).flatten();
    let mut writer = writer::Writer::new(&lowered, dialect, features);
    writer.has_volatile_variables = is_flattened;
    Ok(writer.program(prints(kernel), first_split))
}

/// The operator that C and WGSL share. Neither has one for the high half of a product.
fn symbol(op: BinaryOp) -> &'static str {
    use BinaryOp::*;
    match op {
        Add => "+",
        Sub => "-",
        Mul | MulHigh => "*",
        Div => "/",
        Rem => "%",
        And => "&",
        Or => "|",
        Xor => "^",
        Shl => "<<",
        Shr => ">>",
        Eq => "==",
        Ne => "!=",
        Lt => "<",
        Le => "<=",
        Gt => ">",
        Ge => ">=",
    }
}

/// The table comes from before the passes, which split 128-bit values but keep the order of the words.
fn prints(kernel: &Kernel) -> Vec<Print> {
    let mut prints = Vec::new();
    walk::each(&kernel.body, &mut |statement| {
        if let Operation::Print { text, values, debug } = &statement.operation {
            let values = values.iter().map(|value| kernel.values[value.0].ty).collect();
            prints.push(Print { text: text.clone(), values, debug: debug.clone() });
        }
    });
    prints
}

fn uses_subgroups(kernel: &Kernel) -> bool {
    walk::any(&kernel.body, &|operation| {
        use Builtin::{SubgroupId, SubgroupLane, SubgroupSize};
        let Operation::Let(_, expression) = operation else { return false };
        matches!(
            expression,
            Expression::Subgroup(_) | Expression::Builtin(SubgroupSize | SubgroupLane | SubgroupId)
        )
    })
}

/// Each of these memories becomes a parameter or a member of a struct, so no two can share their storage.
fn require_distinct_parameters(kernel: &Kernel) -> Result<(), Error> {
    for (index, first) in kernel.memories.iter().enumerate() {
        for second in &kernel.memories[..index] {
            let shared = match (&first.space, &second.space) {
                (&Space::Uniform { offset: a }, &Space::Uniform { offset: b }) => {
                    a.max(b) < usize::min(a + first.ty.size(), b + second.ty.size())
                }
                (Space::Global { binding: a, .. }, Space::Global { binding: b, .. })
                | (Space::LocalAtLaunch { binding: a }, Space::LocalAtLaunch { binding: b }) => a == b,
                _ => false,
            };
            if shared {
                let what = format!("the parameters {:?} and {:?} overlap", second.name, first.name);
                return Err(Error::invalid(what, None));
            }
        }
    }
    Ok(())
}
