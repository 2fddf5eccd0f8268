//! Element types, and NumPy's codes for them.

use anyhow::{Result, bail};
use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Bool,
    Signed,
    Unsigned,
    Float,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dtype {
    pub class: Class,
    /// In bytes: 1, 2, 4 or 8.
    pub size: usize,
    pub is_big_endian: bool,
}

impl Dtype {
    pub const FLOAT64: Self = Self { class: Class::Float, size: 8, is_big_endian: false };
    pub const INT64: Self = Self { class: Class::Signed, size: 8, is_big_endian: false };

    /// Reads a code such as `<f4`: a byte order, a letter and a size.
    pub fn from_code(code: &str) -> Result<Self> {
        let mut rest = code.strip_prefix(['<', '>', '|', '=']).unwrap_or(code).chars();
        let letter = rest.next().unwrap_or_default();
        let size: usize = rest.as_str().parse().unwrap_or(0);
        let class = match (letter, size) {
            ('b', 1) => Class::Bool,
            ('i', 1 | 2 | 4 | 8) => Class::Signed,
            ('u', 1 | 2 | 4 | 8) => Class::Unsigned,
            ('f', 2 | 4 | 8) => Class::Float,
            _ => bail!(unsupported(&format!("{} ('{code:.40}')", foreign_name(letter, size)))),
        };
        Ok(Self { class, size, is_big_endian: code.starts_with('>') })
    }

    pub fn code(self) -> String {
        let order = match (self.size, self.is_big_endian) {
            (1, _) => '|',
            (_, false) => '<',
            (_, true) => '>',
        };
        let letter = match self.class {
            Class::Bool => 'b',
            Class::Signed => 'i',
            Class::Unsigned => 'u',
            Class::Float => 'f',
        };
        format!("{order}{letter}{}", self.size)
    }
}

/// NumPy's name for it.
impl fmt::Display for Dtype {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let bits = self.size * 8;
        match self.class {
            Class::Bool => out.write_str("bool"),
            Class::Signed => write!(out, "int{bits}"),
            Class::Unsigned => write!(out, "uint{bits}"),
            Class::Float => write!(out, "float{bits}"),
        }
    }
}

pub(super) fn unsupported(name: &str) -> String {
    format!("the dtype {name} is not supported: only bool, integers, float16, float32 and float64 are")
}

fn foreign_name(letter: char, size: usize) -> String {
    match letter {
        'f' => format!("float{}", size.saturating_mul(8)),
        'c' => format!("complex{}", size.saturating_mul(8)),
        'M' => "datetime64".into(),
        'm' => "timedelta64".into(),
        'O' => "object".into(),
        'S' | 'a' => "bytes".into(),
        'U' => "str".into(),
        'V' => "void".into(),
        _ => "unknown".into(),
    }
}
