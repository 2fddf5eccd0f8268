//! The state of writing one kernel.

use super::Dialect;
use super::dialect::Table;
use super::names::Names;
use super::types::{self, Types};
use crate::passes::walk;
use crate::*;

/// The text of an expression.
#[derive(Clone, Default)]
pub(super) struct Text {
    pub code: String,
    /// Whether it needs parentheses to be an operand.
    pub loose: bool,
}

impl Text {
    pub(super) fn tight(code: String) -> Self {
        Self { code, loose: false }
    }

    pub(super) fn loose(code: String) -> Self {
        Self { code, loose: true }
    }

    pub(super) fn operand(self) -> String {
        if self.loose { format!("({})", self.code) } else { self.code }
    }

    pub(super) fn cast(self, ty: Scalar) -> Self {
        Self::tight(format!("({}){}", types::scalar(ty), self.operand()))
    }

    pub(super) fn negated(self) -> Self {
        match self.code.strip_prefix('!') {
            Some(rest) if !self.loose => Self::tight(rest.to_owned()),
            _ => Self::tight(format!("!{}", self.operand())),
        }
    }
}

pub(super) struct Writer<'a> {
    pub kernel: &'a Kernel,
    pub dialect: Dialect,
    pub table: &'static Table,
    pub features: &'a Features,
    /// Keeps variables in memory. Else PoCL saves and restores every one of a flattened kernel at each barrier, which
    /// has taken three times as long to compile and thirty times as long to run.
    pub has_volatile_variables: bool,
    pub names: Names,
    pub types: Types,
    /// The helper functions, each after those that it calls, and their names.
    pub helpers: String,
    pub helper_names: Vec<String>,
    /// How to reach each memory.
    pub memories: Vec<String>,
    /// What a member of the argument block starts with.
    pub arguments: &'static str,
    /// Every `Print`, by number.
    pub prints: Vec<&'a Operation>,
    pub uses: Vec<usize>,
    pub constants: Vec<Option<u128>>,
    /// What stands for each value: its name, or its whole expression.
    pub values: Vec<Text>,
    /// The values that read memory, and wait to be written into their one use.
    pub waiting: Vec<Value>,
    /// Whether the expression being written reads memory.
    pub reads: bool,
    /// Whether exchanges and barriers start with a roll call, from here on.
    pub calls_roll: bool,
    /// The innermost loop, and whether C's `continue` goes to its next round.
    pub innermost: Option<(Label, bool)>,
    /// The C labels that a `goto` has named.
    pub gotos: Vec<String>,
    /// The last source line named in a comment.
    pub line: Option<Position>,
    /// The statements so far, indented relative to the block being written.
    pub lines: Vec<String>,
}

impl<'a> Writer<'a> {
    pub(super) fn new(kernel: &'a Kernel, dialect: Dialect, features: &'a Features) -> Self {
        let mut prints = Vec::new();
        walk::each(&kernel.body, &mut |Statement { operation, .. }| {
            prints.extend(matches!(operation, Operation::Print { .. }).then_some(operation));
        });
        Self {
            kernel,
            dialect,
            table: dialect.table(),
            features,
            has_volatile_variables: false,
            names: Names::default(),
            types: Types::default(),
            helpers: String::new(),
            helper_names: Vec::new(),
            memories: Vec::new(),
            arguments: "",
            prints,
            uses: walk::use_counts(kernel, &kernel.body),
            constants: vec![None; kernel.values.len()],
            values: vec![Text::default(); kernel.values.len()],
            waiting: Vec::new(),
            reads: false,
            calls_roll: false,
            innermost: None,
            gotos: Vec::new(),
            line: None,
            lines: Vec::new(),
        }
    }

    pub(super) fn type_of(&self, value: Value) -> Scalar {
        self.kernel.values[value.0].ty
    }

    /// The text of a value, for one use of it.
    pub(super) fn take(&mut self, value: Value) -> Text {
        if let Some(index) = self.waiting.iter().rposition(|waiting| *waiting == value) {
            self.waiting.remove(index);
            self.reads = true;
        }
        self.values[value.0].clone()
    }

    /// Gives a value a variable, here.
    pub(super) fn declare(&mut self, value: Value, text: Text) {
        let ValueInfo { ty, name } = &self.kernel.values[value.0];
        let name = name.as_ref().map_or_else(|| format!("t{}", value.0), |name| self.names.fresh(name));
        self.lines.push(format!("const {} {name} = {};", types::scalar(*ty), text.code));
        self.values[value.0] = Text::tight(name);
    }

    /// Declares the waiting values, since memory may change next.
    pub(super) fn settle(&mut self) {
        for value in std::mem::take(&mut self.waiting) {
            self.declare(value, self.values[value.0].clone());
        }
    }

    /// Adds `text` to the program unless something of this name is there.
    pub(super) fn define_once(&mut self, name: &str, text: &str) {
        if !self.helper_names.iter().any(|known| known == name) {
            self.helper_names.push(name.to_owned());
            self.helpers += text;
        }
    }

    /// Defines a helper function on first use, and calls it.
    pub(super) fn call(
        &mut self,
        name: &str,
        result: Scalar,
        parameters: &str,
        body: &str,
        arguments: &str,
    ) -> Text {
        let (function, result) = (self.table.function, types::scalar(result));
        let body = body.replace('\n', "\n    ");
        self.define_once(name, &format!("{function} {result} {name}({parameters}) {{\n    {body}\n}}\n"));
        Text::tight(format!("{name}({arguments})"))
    }
}
