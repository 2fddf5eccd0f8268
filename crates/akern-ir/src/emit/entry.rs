//! The entry point: its parameters, its variables, and where an item stands.

use super::abi::{BY_VALUE_BYTES, uniform_offset};
use super::dialect::ROLL_CALLS;
use super::types::Member;
use super::writer::Writer;
use super::{Dialect, Print, Source, uses_subgroups};
use crate::passes::walk;
use crate::*;

impl Writer<'_> {
    /// The statements of the body from `first_split` on get [roll calls](ROLL_CALLS).
    pub(super) fn program(mut self, prints: Vec<Print>, first_split: Option<usize>) -> Source {
        let kernel = self.kernel;
        let mut source = Source::new(kernel, self.names.fresh(&kernel.name), prints);
        source.text = self.table.prelude.to_owned();
        source.flat_groups = uses_subgroups(kernel);
        let pointers = 1 + source.buffers + source.local_element_bytes.len();
        source.arguments_by_value =
            source.argument_bytes() <= BY_VALUE_BYTES && pointers <= BY_VALUE_BYTES / 8;
        self.arguments = if source.arguments_by_value { "ak_args." } else { "ak_args->" };
        self.memories = kernel.memories.iter().map(|memory| self.names.fresh(&memory.name)).collect();
        if source.flat_groups {
            self.define_once("ak_shuffle", self.table.subgroups);
        }

        self.argument_block(&source);
        let parameters = self.parameters(&source).join(",\n    ");
        source.static_local_bytes = self.variables();
        self.geometry(source.flat_groups);
        self.lines.push(String::new());
        let (together, apart) = kernel.body.split_at(first_split.unwrap_or(kernel.body.len()));
        self.block(together);
        if first_split.is_some() {
            self.define_once("ak_roll_call", ROLL_CALLS);
            self.calls_roll = true;
            self.block(apart);
        }

        let text = &mut source.text;
        if self.features.f64 && self.dialect == Dialect::OpenCl {
            *text += "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n";
        }
        let double = if self.features.f64 { "double" } else { "u64" };
        *text += &format!("typedef u16 f16; typedef float f32; typedef {double} f64;\n\n");
        *text += &format!("{}\n{}\n", self.types.text, self.helpers);
        let attribute = match (self.dialect, kernel.resident_items) {
            (Dialect::OpenCl, _) if source.flat_groups => " AK_SUBGROUP_ATTRIBUTE".to_owned(),
            // HIP's compiler always leaves registers for 1,024 items.
            (Dialect::Cuda, Some(items)) => format!(" __launch_bounds__({items}, 1)"),
            _ => String::new(),
        };
        *text += &format!("{}{attribute} void {}(\n    {parameters})\n{{\n", self.table.entry, source.symbol);
        for line in &self.lines {
            text.extend([if line.is_empty() { "" } else { "    " }, line, "\n"]);
        }
        *text += "}\n";
        source
    }

    fn type_name(&mut self, ty: &Type) -> String {
        self.types.name(ty, &mut self.names)
    }

    fn argument_block(&mut self, source: &Source) {
        let (rank, locals) = (source.rank, source.local_element_bytes.len());
        let mut members = vec![Member { offset: 0, size: 8, declaration: "u64 tag".to_owned() }];
        let mut offset = 8;
        for (name, len) in [
            ("first_group", 3),
            ("range", rank),
            ("group_size", rank),
            ("group_count", rank),
            ("local_at", locals),
        ] {
            members.push(Member { offset, size: 8 * len, declaration: format!("u64 {name}[{len}]") });
            offset += 8 * len;
        }
        self.types.unaligned = true;
        for (index, memory) in self.kernel.memories.iter().enumerate() {
            if let Space::Uniform { offset } = memory.space {
                let declaration = format!("{} {}", self.type_name(&memory.ty), self.memories[index]);
                let offset = uniform_offset(rank, locals) + offset;
                members.push(Member { offset, size: memory.ty.size(), declaration });
                self.memories[index].insert_str(0, self.arguments);
            }
        }
        self.types.unaligned = false;
        self.types.define_struct("ak_arguments", members, source.argument_bytes(), None);
    }

    fn parameters(&mut self, source: &Source) -> Vec<String> {
        let (global, local) = (self.table.global, self.table.local);
        let by_pointer = format!("{global}const ak_arguments* {} ak_args", self.table.restrict);
        let mut parameters = vec![
            format!("{global}u32* ak_status"),
            if source.arguments_by_value { "const ak_arguments ak_args".to_owned() } else { by_pointer },
        ];
        parameters.extend((0..source.buffers).map(|binding| format!("{global}const u8* ak_buffer{binding}")));
        let first_local = parameters.len();
        if self.dialect == Dialect::OpenCl {
            parameters
                .extend((0..source.local_element_bytes.len()).map(|at| format!("{local}u8* ak_unused{at}")));
        } else if !source.local_element_bytes.is_empty() {
            self.lines.push("extern __shared__ __attribute__((aligned(16))) u8 ak_shared[];".to_owned());
        }
        // `restrict` would let a compiler carry what it read past the point where another item's write shows.
        let communicates = walk::any(&self.kernel.body, &|operation| {
            matches!(
                operation,
                Operation::Barrier
                    | Operation::Fence { .. }
                    | Operation::Let(_, Expression::Atomic { .. } | Expression::Subgroup(_))
            )
        });
        for (index, memory) in self.kernel.memories.iter().enumerate() {
            let name = self.memories[index].clone();
            match memory.space {
                Space::Global { binding, writable } => {
                    let ty = self.type_name(&memory.ty);
                    let constness = if writable { "" } else { "const " };
                    let restrict = if writable && communicates { "" } else { self.table.restrict };
                    let parameter = format!("{global}{constness}{ty}* {restrict} {name}");
                    parameters[2 + binding] = parameter.replace("  ", " ");
                }
                Space::LocalAtLaunch { binding } => {
                    let ty = self.type_name(&memory.ty);
                    if self.dialect == Dialect::OpenCl {
                        // A runtime aligns local memory for the type of its pointer.
                        parameters[first_local + binding] = format!("{local}uint4* ak_shared{binding}");
                        self.lines.push(format!("{local}{ty}* {name} = ({local}{ty}*)ak_shared{binding};"));
                    } else {
                        let start = format!("ak_shared + {}local_at[{binding}]", self.arguments);
                        self.lines.push(format!("{ty}* {name} = ({ty}*)({start});"));
                    }
                }
                _ => {}
            }
        }
        parameters
    }

    /// Declares the private, local and constant memory in use, and gives the bytes of the local.
    fn variables(&mut self) -> usize {
        let mut used = vec![false; self.kernel.memories.len()];
        walk::each(&self.kernel.body, &mut |statement| {
            walk::place(&statement.operation).into_iter().for_each(|place| used[place.memory.0] = true);
        });
        let (mut local_bytes, volatile) = (0, if self.has_volatile_variables { "volatile " } else { "" });
        for (index, memory) in self.kernel.memories.iter().enumerate() {
            let (name, size) = (self.memories[index].clone(), memory.ty.size());
            if !used[index] || size == 0 {
                continue;
            }
            let ty = self.type_name(&memory.ty);
            let line = match &memory.space {
                Space::Private if memory.ty == Type::Scalar(Scalar::Bool) => {
                    format!("{volatile}bool {name} = false;")
                }
                Space::Private if memory.ty.as_scalar().is_some() => format!("{volatile}{ty} {name} = 0;"),
                Space::Private => format!("{ty} {name};"),
                Space::Local(len) => {
                    // A narrow atomic touches the whole word around it.
                    let len = (size * len).max(1).next_multiple_of(4).div_ceil(size);
                    let align = memory.ty.align().clamp(4, 16);
                    local_bytes = usize::next_multiple_of(local_bytes, align) + len * size;
                    format!(
                        "{} {ty} {name}[{len}] __attribute__((aligned({align})));",
                        self.table.local_array
                    )
                }
                Space::Constant(bytes) => {
                    // Words keep every bit, which an initialiser of floats would not.
                    let mut table = format!(
                        "{} u32 ak_table{index}[] __attribute__((aligned(16))) = {{",
                        self.table.table
                    );
                    for (at, word) in bytes.chunks(4).enumerate() {
                        let word = word.iter().rev().fold(0, |word, &byte| word << 8 | u32::from(byte));
                        table += &format!("{}{word:#x},", if at % 8 == 0 { "\n    " } else { " " });
                    }
                    self.helpers += &(table + "\n};\n");
                    self.memories[index] = format!("(*{name})");
                    let constant = self.table.constant;
                    format!("{constant}{ty}* {name} = ({constant}{ty}*)ak_table{index};")
                }
                _ => continue,
            };
            self.lines.push(line);
        }
        self.lines.extend((!self.prints.is_empty()).then(|| "u32 ak_at;".to_owned()));
        local_bytes
    }

    /// Undoes what [`Source::launches`] does to the axes.
    fn geometry(&mut self, flat: bool) {
        let (rank, arguments, table) = (self.kernel.rank, self.arguments, self.table);
        let last = rank - 1;
        // The index on `axis`, of a row-major index over the axes up to `inner`.
        let unravel = |linear: &str, extent: &dyn Fn(usize) -> String, axis: usize, inner: usize| {
            let quotient =
                (axis + 1..=inner).fold(linear.to_owned(), |index, axis| index + " / " + &extent(axis));
            if axis == 0 { quotient } else { format!("{quotient} % {}", extent(axis)) }
        };
        let size = |axis| format!("(u32){arguments}group_size[{axis}]");
        let count = |axis| format!("{arguments}group_count[{axis}]");
        let native = |axis: usize| format!("{arguments}first_group[{axis}] + {}", table.group_id[axis]);
        let mut in_range = Vec::new();
        for axis in 0..rank {
            let (local, size) = match last - axis {
                _ if flat && rank > 1 => {
                    (unravel(&format!("(u32){}", table.local_id[0]), &size, axis, last), size(axis))
                }
                back if back == 0 || rank == 2 => {
                    (table.local_id[back].into(), table.local_size[back].into())
                }
                _ => (unravel(&format!("(u32){}", table.local_id[1]), &size, axis, last - 1), size(axis)),
            };
            let group = match last - axis {
                back @ (0 | 1) => native(back),
                _ => unravel(&format!("({})", native(2)), &count, axis, last - 2),
            };
            self.lines.push(format!("const u64 ak_local{axis} = {local}, ak_size{axis} = {size};"));
            self.lines.push(format!("const u64 ak_group{axis} = {group};"));
            self.lines
                .push(format!("const u64 ak_item{axis} = ak_group{axis} * ak_size{axis} + ak_local{axis};"));
            in_range.push(format!("ak_item{axis} < {arguments}range[{axis}]"));
        }
        self.lines.push(format!("const bool ak_in_range = {};", in_range.join(" && ")));
        self.lines.extend((!self.kernel.cooperative).then(|| "if (!ak_in_range) return;".to_owned()));
    }

    pub(super) fn builtin(&self, builtin: Builtin) -> String {
        let (arguments, table) = (self.arguments, self.table);
        match builtin {
            Builtin::LocalId(axis) => format!("ak_local{axis}"),
            Builtin::GroupId(axis) => format!("ak_group{axis}"),
            Builtin::GroupSize(axis) => format!("ak_size{axis}"),
            Builtin::GroupCount(axis) => format!("{arguments}group_count[{axis}]"),
            Builtin::RangeSize(axis) => format!("{arguments}range[{axis}]"),
            Builtin::LocalLinearId if self.kernel.rank == 1 => "ak_local0".to_owned(),
            Builtin::LocalLinearId => {
                format!("(u64)({} * {} + {})", table.local_id[1], table.local_size[0], table.local_id[0])
            }
            Builtin::InRange => "ak_in_range".to_owned(),
            Builtin::SubgroupSize => format!("(u64){}", table.subgroup_size),
            Builtin::SubgroupLane => format!("(u64){}", table.subgroup_lane),
            Builtin::SubgroupId => format!("(u64){}", table.subgroup_id),
        }
    }
}
