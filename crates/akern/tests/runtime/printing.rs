//! The text that a kernel prints, which only another process can see.

use crate::child;
use akern::{Device, Element, Item, f16, kernel};
use akern_suite::devices::Subject;

#[derive(Clone, Copy, Debug, Element)]
struct Global {
    float: u32,
    größe: u32,
}

#[kernel]
fn speak(item: Item, values: &[f32], half: f16, wide: i128, global: Global) {
    let i = item.global_id();
    if i == 2 {
        let (whole, tiny) = (values[0], values[1]);
        println!("<{i} {} {tiny} {} {} {} {half} {wide} {}", whole, values[2], values[3], -7i8, i > 1);
        println!("<{whole:?} {:?} {:?} {global:?} {{}} 100%s \"é\"", tiny, (whole, [1u8, 2]));
    }
}

#[test]
fn println_writes_what_rust_would() {
    let (values, half, wide) = ([3.0, 1e-7, f32::NAN, -0.0], f16::from_f32(2.0), i128::MIN + 1);
    let subjects = || akern_suite::devices::from_env().unwrap().subjects;
    let global = Global { float: 1, größe: 10 };
    if child::is_child() {
        for Subject { device, .. } in subjects() {
            speak(&device.upload(&values).unwrap(), half, wide, global).launch(5).unwrap();
            device.synchronize().unwrap();
        }
        return;
    }
    let child =
        child::command("printing::println_writes_what_rust_would").arg("--nocapture").output().unwrap();
    let output = String::from_utf8(child.stdout).unwrap();
    assert!(child.status.success(), "{output}");
    let printed: Vec<_> = output.lines().filter_map(|line| Some(line.split_once('<')?.1)).collect();
    let expected = [
        &*format!("2 3 0.0000001 NaN -0 -7 2 {wide} true"),
        &*format!("3.0 1e-7 (3.0, [1, 2]) {global:?} {{}} 100%s \"é\""),
    ];
    assert_eq!(printed, expected.repeat(subjects().len()));
}

#[test]
#[cfg(unix)]
fn a_closed_pipe_is_no_fault_of_the_kernel() {
    use std::io::{BufRead, BufReader, Read};
    const FINISHED: i32 = 42;
    if child::is_child() {
        println!("ready");
        // It ends when the parent has closed both pipes.
        std::io::stdin().read_to_end(&mut Vec::new()).unwrap();
        for device in [Device::cpu(), Device::named("check").unwrap()] {
            let (values, global) = (device.upload(&[0.0; 4]).unwrap(), Global { float: 1, größe: 10 });
            speak(&values, f16::ZERO, 0, global).launch(5).and_then(|()| device.synchronize()).unwrap();
        }
        std::process::exit(FINISHED);
    }
    let mut child = child::command("printing::a_closed_pipe_is_no_fault_of_the_kernel");
    let mut child = child.arg("--nocapture").stdin(std::process::Stdio::piped()).spawn().unwrap();
    assert!(
        BufReader::new(child.stdout.take().unwrap()).lines().any(|line| line.unwrap().ends_with("ready"))
    );
    assert_eq!(child.wait().unwrap().code(), Some(FINISHED));
}
