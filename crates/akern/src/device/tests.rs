//! The seam between the kernel language and the back ends, driven by hand-built IR on every device but the CPU.

use super::{Arguments, Program};
use crate::{Array, AsView, Device, Element, Error, Fault, FaultCause, Queue, Result};
use akern_ir::{
    BinaryOp, Builder, Builtin, Cause, Kernel, Operation, Place, Position, Scalar, Space, Step, Type, Value,
};
use std::thread::scope;

/// The suite is built against another copy of this crate, so only the names of its devices carry over.
fn devices() -> impl Iterator<Item = Device> {
    akern_suite::devices::all().into_iter().map(|device| Device::named(device.name()).unwrap())
}

fn accelerators() -> impl Iterator<Item = Device> {
    devices().filter(|device| !device.is_host())
}

fn global_id(ir: &mut Builder) -> Value {
    let [group, size, lane] =
        [Builtin::GroupId(0), Builtin::GroupSize(0), Builtin::LocalId(0)].map(|builtin| ir.builtin(builtin));
    let first = ir.binary(BinaryOp::Mul, group, size);
    ir.binary(BinaryOp::Add, first, lane)
}

fn element(ir: &mut Builder, ty: Scalar, space: Space, index: Value) -> Place {
    Place::whole(ir.memory("array", Type::Scalar(ty), space)).step(Step::Index(index))
}

/// `target[i] = source[i] + 1`, which faults unless `i` is below the last `u64` of the uniform block.
fn increment(name: &str, uniform_bytes: usize) -> Kernel {
    let mut ir = Builder::new(name, 1);
    ir.position = Position { file: "src/main.rs", line: 12 };
    ir.kernel.uniform_bytes = uniform_bytes;
    let len = ir.memory("len", Type::Scalar(Scalar::U64), Space::Uniform { offset: uniform_bytes - 8 });
    let (index, len) = (global_id(&mut ir), ir.load(Place::whole(len)));
    let (condition, fault) = (ir.binary(BinaryOp::Lt, index, len), ir.fault(Cause::Index));
    ir.push(Operation::Check { condition, fault, details: Some([index, len]) });
    let target = element(&mut ir, Scalar::U32, Space::Global { binding: 0, writable: true }, index);
    let source = element(&mut ir, Scalar::U32, Space::Global { binding: 1, writable: false }, index);
    let (value, one) = (ir.load(source), ir.constant(Scalar::U32, 1));
    let sum = ir.binary(BinaryOp::Add, value, one);
    ir.store(target, sum);
    ir.finish()
}

/// Writes the first array, and reads the rest.
fn arguments<'a, T: Element>(bytes: &[u8], arrays: &[&'a Array<T>]) -> Arguments<'a> {
    let bind = |(at, array): (usize, &&'a Array<T>)| (Array::as_view(array).buffer().unwrap(), at == 0);
    Arguments {
        bytes: bytes.to_vec(),
        buffers: arrays.iter().enumerate().map(bind).collect(),
        ..Arguments::default()
    }
}

/// Launches [`increment`] over `items`, so that more items than elements fault.
fn launch(queue: &Queue, target: &mut Array<u32>, source: &Array<u32>, items: usize) -> Result<()> {
    let program = queue.device().compile_kernel(increment("increment", 8))?;
    queue.launch(&program, &[items], &[4], arguments(&target.len().to_le_bytes(), &[target, source]))
}

#[track_caller]
fn fault_of<T: std::fmt::Debug>(result: Result<T>) -> Fault {
    match result {
        Err(Error::Fault(fault)) => fault,
        other => panic!("expected a fault, not {other:?}"),
    }
}

#[test]
fn a_fault_is_reported_once_and_the_device_stays_usable() -> Result<()> {
    for device in accelerators() {
        let (queue, source, mut target) =
            (device.default_queue(), device.upload(&[7; 10])?, device.zeros(10)?);
        for _ in 0..300 {
            launch(&queue, &mut target, &source, 11)?;
        }
        assert_eq!(
            fault_of(target.download()).to_string(),
            "index 10 is out of range for length 10, at src/main.rs:12 in kernel `increment`, \
             work-item 10 of workgroup 2"
        );
        launch(&queue, &mut target, &source, 10)?;
        assert_eq!(target.download()?, [8; 10]);
        device.synchronize()?;

        launch(&queue, &mut target, &source, 11)?;
        drop(target);
        assert_eq!(fault_of(source.download()).cause(), &FaultCause::IndexOutOfRange { index: 10, len: 10 });
    }
    Ok(())
}

#[test]
fn a_fault_follows_its_data_and_reaches_no_other_thread() -> Result<()> {
    for device in accelerators() {
        let queue = device.default_queue();
        let source = device.upload(&[1; 5])?;
        let (mut spoilt, mut derived, mut unrelated) = (device.zeros(5)?, device.zeros(5)?, device.zeros(5)?);
        scope(|scope| scope.spawn(|| launch(&queue, &mut spoilt, &source, 6)).join().unwrap())?;

        launch(&queue, &mut unrelated, &source, 5)?;
        launch(&device.new_queue()?, &mut derived, &spoilt, 5)?;
        drop(spoilt);
        assert_eq!((unrelated.download()?, source.download()?), (vec![2; 5], vec![1; 5]));
        device.synchronize()?;
        queue.synchronize()?;
        assert_eq!(fault_of(derived.try_clone()?.download()).item(), 5);
    }
    Ok(())
}

#[test]
fn an_explicit_queue_reports_the_faults_of_any_thread() -> Result<()> {
    for device in accelerators() {
        let (queue, source, mut target) = (device.new_queue()?, device.zeros(3)?, device.zeros(3)?);
        scope(|scope| scope.spawn(|| launch(&queue, &mut target, &source, 4)).join().unwrap())?;
        assert_eq!(fault_of(queue.synchronize()).item(), 3);
        queue.synchronize()?;
    }
    Ok(())
}

#[test]
fn threads_launch_one_program_over_many_queues() {
    let count = |device: &Device, start: u32| -> Result<()> {
        let queues = [device.default_queue(), device.new_queue()?];
        let (mut even, mut odd) = (device.upload(&[start; 9])?, device.zeros(9)?);
        for round in 0..400 {
            launch(&queues[round % 2], &mut odd, &even, 9)?;
            launch(&queues[round % 3 % 2], &mut even, &odd, 9)?;
        }
        assert_eq!(even.download()?, [start + 800; 9]);
        Ok(())
    };
    for device in accelerators() {
        let device = &device;
        scope(|scope| {
            (0..4).for_each(|thread| _ = scope.spawn(move || count(device, 1000 * thread).unwrap()))
        });
    }
}

#[test]
fn concurrent_callers_share_one_compilation_and_large_arguments_arrive() -> Result<()> {
    const UNIFORM_BYTES: usize = 4096;
    for device in accelerators() {
        let compile = || device.compile_kernel(increment("shared", UNIFORM_BYTES)).unwrap();
        let before = device.compiled_kernels();
        let programs =
            scope(|scope| [(); 4].map(|()| scope.spawn(compile)).map(|thread| thread.join().unwrap()));
        assert!(programs.iter().all(|program| program.is(&programs[0])));
        assert!(device.compiled_kernels() > before);

        let (source, target) = (device.upload(&[1u32, 2, 3])?, device.zeros(3)?);
        let bytes = [&[0; UNIFORM_BYTES - 8][..], &3usize.to_le_bytes()].concat();
        device.default_queue().launch(&programs[0], &[3], &[4], arguments(&bytes, &[&target, &source]))?;
        assert_eq!(target.download()?, [2, 3, 4]);
    }
    Ok(())
}

/// `target[i] = i`, in bytes, by way of local memory that is sized at launch.
fn count_through_local(device: &Device) -> Result<Program> {
    let mut ir = Builder::new("count", 1);
    ir.kernel.cooperative = true;
    let (index, lane) = (global_id(&mut ir), ir.builtin(Builtin::LocalId(0)));
    let local = element(&mut ir, Scalar::U8, Space::LocalAtLaunch { binding: 0 }, lane);
    let target = element(&mut ir, Scalar::U8, Space::Global { binding: 0, writable: true }, index);
    let byte = ir.cast(index, Scalar::U8);
    ir.store(local.clone(), byte);
    ir.push(Operation::Barrier);
    let byte = ir.load(local);
    ir.store(target, byte);
    device.compile_kernel(ir.finish())
}

#[test]
fn launches_past_a_limit_are_refused() -> Result<()> {
    for device in accelerators() {
        let (program, target) = (count_through_local(&device)?, device.upload(&[9u8; 8])?);
        let launch = |range: &[usize], group, local_bytes| {
            let arguments = Arguments { local_bytes: vec![local_bytes], ..arguments(&[], &[&target]) };
            device.default_queue().launch(&program, range, &[group], arguments)
        };
        let (largest, local) = (program.largest_group(), device.capabilities().local_memory());
        assert!(
            matches!(launch(&[8], largest + 1, 4), Err(Error::GroupTooLarge { limit, .. }) if limit == largest)
        );
        for bytes in [local + 1, usize::MAX] {
            assert!(
                matches!(launch(&[8], 4, bytes), Err(Error::TooMuchLocalMemory { limit, .. }) if limit == local)
            );
        }
        for (range, group) in [(&[8][..], 0), (&[2, 4], 4), (&[usize::MAX], 4)] {
            assert!(matches!(launch(range, group, 4), Err(Error::InvalidLaunch(_))));
        }
        launch(&[0], 4, 4)?;
        assert_eq!(target.download()?, [9; 8]);
        launch(&[8], 4, 4)?;
        assert_eq!(target.download()?, [0, 1, 2, 3, 4, 5, 6, 7]);
    }
    Ok(())
}

#[test]
fn a_download_refuses_a_bad_bool() -> Result<()> {
    for device in accelerators() {
        let (program, flags) = (count_through_local(&device)?, device.zeros::<bool>(4)?);
        let arguments = Arguments { local_bytes: vec![4], ..arguments(&[], &[&flags]) };
        device.default_queue().launch(&program, &[4], &[4], arguments)?;
        assert_eq!(flags.view(..2)?.download()?, [false, true]);
        assert!(matches!(flags.download(), Err(Error::InvalidValue { index: 2, type_name: "bool" })));
        let mut host = [true; 4];
        assert!(matches!(flags.download_into(&mut host), Err(Error::InvalidValue { index: 2, .. })));
        assert_eq!(host, [true; 4]);
    }
    Ok(())
}

/// Runs itself again as a child, to see the child's standard output.
#[test]
fn printed_lines_appear_once_by_the_time_of_a_wait() -> Result<()> {
    const CHILD: &str = "AKERN_TEST_PRINTS";
    if std::env::var_os(CHILD).is_none() {
        let name = "device::tests::printed_lines_appear_once_by_the_time_of_a_wait";
        let mut child = std::process::Command::new(std::env::current_exe().unwrap());
        let output = child.args(["--exact", name, "--nocapture"]).env(CHILD, "1").output().unwrap();
        let text = String::from_utf8_lossy(&output.stdout);
        assert!(output.status.success(), "{output:?}");
        let expected = "[item 0 is 100%s]\n[item 0 is 100%s]\n[waited]\n".repeat(2 * accelerators().count());
        assert_eq!(text.matches("[item").count(), expected.matches("[item").count(), "{text}");
        assert!(text.contains(&expected), "{text}");
        return Ok(());
    }
    for device in accelerators() {
        let mut ir = Builder::new("greet", 1);
        let values = vec![global_id(&mut ir)];
        ir.push(Operation::Print { text: vec!["[item ", " is 100%s]"], values, debug: Vec::new() });
        let program = device.compile_kernel(ir.finish())?;
        for _ in 0..2 {
            for _ in 0..2 {
                device.default_queue().launch(&program, &[1], &[1], Arguments::default())?;
            }
            device.synchronize()?;
            println!("[waited]");
        }
    }
    Ok(())
}

/// An enum for which zeroed memory is no value.
#[derive(Clone, Copy, Debug, PartialEq, Element)]
#[repr(u8)]
enum Level {
    Low = 5,
}

#[test]
fn zeros_are_valid_where_zero_bytes_are_not() -> Result<()> {
    for device in devices() {
        for len in [0, 1, 7, 400_001] {
            let values = device.zeros::<(u16, [Level; 3])>(len)?.download()?;
            // The compiler knows what a `Level` must hold, so look at the bytes.
            // SAFETY: a `Level` is an initialised byte.
            let bytes =
                |levels: &[Level; 3]| unsafe { std::ptr::from_ref(levels).cast::<[u8; 3]>().read_volatile() };
            assert_eq!(values.iter().filter(|(n, levels)| (*n, bytes(levels)) == (0, [5; 3])).count(), len);
        }
    }
    Ok(())
}
