import pytest

from kerasnet import tf
from kerasnet.tf import config, version
from kerasnet.tf import test as tf_test
from kerasnet_core import hardware
from tests.processes import output_of


def test_devices_and_the_build_are_described_as_tensorflow_does(oracle):
    def describe(config, test, version):
        devices = config.list_physical_devices(), config.list_logical_devices(), config.get_visible_devices("CPU")
        built = test.is_built_with_cuda(), test.is_built_with_gpu_support(), test.is_built_with_xla()
        gpu = test.is_gpu_available(), test.gpu_device_name(), len(config.experimental.list_physical_devices("GPU"))
        return repr(devices), built, gpu, version.VERSION, version.GRAPH_DEF_VERSION

    assert describe(config, tf_test, version) == oracle.tf(lambda tf: describe(tf.config, tf.test, tf.version))


def test_a_child_counts_the_gpus_that_the_runtime_finds():
    assert hardware.count_gpus_in_a_child() == len(config.list_logical_devices("GPU"))


def test_two_cpu_devices_and_strict_placement():
    source = """
        from kerasnet import tf
        from kerasnet.tf import config

        [cpu] = config.list_physical_devices("CPU")
        config.set_visible_devices([], "GPU")
        config.set_logical_device_configuration(cpu, [config.LogicalDeviceConfiguration()] * 2)
        config.set_soft_device_placement(False)
        first, second = config.list_logical_devices()
        with tf.device(second):
            variable, constant = tf.Variable(2.0), tf.constant(3.0)
            product = variable * constant
        with tf.device(first.name):
            total = tf.function(lambda: variable + product)()
        print(*[each.device[-5:] for each in (variable, constant, product, total)], total.numpy())
        print(len(tf.compat.v1.Session().list_devices()), len(config.get_logical_device_configuration(cpu)))
        try:
            with tf.device("CPU:2"):
                product + 1
        except tf.errors.InvalidArgumentError:
            print("no third")
    """
    assert output_of(source).splitlines() == ["CPU:1 CPU:1 CPU:1 CPU:0 8.0", "2 2", "no third"]


@pytest.mark.parametrize(
    "start",
    [
        "threading.set_intra_op_parallelism_threads(7); threading.set_inter_op_parallelism_threads(5); tf.constant(1)",
        "session = v1.Session(config=v1.ConfigProto(intra_op_parallelism_threads=7, inter_op_parallelism_threads=5))",
    ],
    ids=["config", "session"],
)
def test_thread_counts_take_effect(start):
    source = f"""
        from kerasnet import tf
        from kerasnet.tf.compat import v1
        from kerasnet.tf.config import threading
        from tests.processes import thread_count

        with v1.get_default_graph().as_default():
            tf.constant(["building", "a graph"]), tf.Variable(tf.ones([2]) * 2)
        before = thread_count()
        {start}
        print(thread_count() - before >= 12, threading.get_intra_op_parallelism_threads())
    """
    assert output_of(source) == "True 7"


def test_gpu_choices_reach_the_runtime_as_tensorflow_reads_them(oracle, monkeypatch):
    runtime = hardware.runtime
    monkeypatch.setattr(hardware, "_gpu_count", lambda: 3)
    monkeypatch.setattr(hardware, "_choices", hardware._Choices())
    monkeypatch.setattr(runtime, "config", tf.compat.v1.ConfigProto())
    monkeypatch.setattr(runtime, "has_started", lambda: False)
    gpus = config.list_physical_devices("GPU")
    config.set_visible_devices(gpus[1:], "GPU")
    config.experimental.set_memory_growth(gpus[1], True)
    config.set_logical_device_configuration(gpus[2], [config.LogicalDeviceConfiguration(memory_limit=512)] * 2)
    assert (config.get_visible_devices("GPU"), config.experimental.get_memory_growth(gpus[1])) == (gpus[1:], True)

    def read(tf, serialized):
        config = tf.compat.v1.ConfigProto.FromString(serialized)
        options = config.gpu_options
        limits = [list(each.memory_limit_mb) for each in options.experimental.virtual_devices]
        return dict(config.device_count), options.visible_device_list, options.allow_growth, limits

    assert oracle.tf(read, runtime.config.SerializeToString()) == ({"CPU": 1, "GPU": 2}, "1,2", True, [[], [512, 512]])


def test_settings_that_come_too_late_or_make_no_sense_are_refused():
    tf.constant(1)
    [cpu] = config.list_physical_devices("CPU")
    share = config.LogicalDeviceConfiguration
    config.threading.set_inter_op_parallelism_threads(config.threading.get_inter_op_parallelism_threads())
    for change, error, message in [
        (lambda: config.threading.set_inter_op_parallelism_threads(37), RuntimeError, "before the first tensor"),
        (lambda: config.set_logical_device_configuration(cpu, [share()] * 9), RuntimeError, "before the first tensor"),
        (lambda: config.threading.set_intra_op_parallelism_threads(-1), ValueError, "negative"),
        (lambda: config.set_logical_device_configuration(cpu, [share(100)]), ValueError, "none on a CPU"),
        (lambda: config.experimental.set_memory_growth(cpu, True), ValueError, "setting of GPUs"),
        (lambda: config.set_visible_devices([], "CPU"), ValueError, "cannot be hidden"),
        (lambda: config.set_visible_devices(["GPU:7"]), ValueError, "not one of"),
    ]:
        with pytest.raises(error, match=message):
            change()
    with pytest.warns(UserWarning, match="intra_op_parallelism_threads is fixed"):
        tf.compat.v1.Session(config=tf.compat.v1.ConfigProto(intra_op_parallelism_threads=37))
