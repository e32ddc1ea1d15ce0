"""Sessions under many threads and many runs. Each case could abort or hang, so it has a process of its own."""

from tests.processes import output_of


def test_a_hundred_threads_run_while_another_closes_twice():
    source = """
        import threading
        from kerasnet import tf

        with tf.Graph().as_default():
            x = tf.compat.v1.placeholder(tf.int32, [])
            light, heavy = x * 2, tf.add_n([x + i - i for i in range(10)]) // 5
            session = tf.compat.v1.Session()
        ready, endings = threading.Barrier(101), []

        def run_until_closed(number):
            fetch = light if number % 2 else heavy
            assert session.run(fetch, {x: number}) == 2 * number
            ready.wait()
            try:
                while True:
                    assert session.run(fetch, {x: number}) == 2 * number
            except (RuntimeError, tf.errors.CancelledError):
                endings.append(number)

        threads = [threading.Thread(target=run_until_closed, args=[number]) for number in range(100)]
        for thread in threads:
            thread.start()
        ready.wait()
        session.close()
        session.close()
        for thread in threads:
            thread.join()
        print(len(endings))
    """
    assert output_of(source) == "100"


def test_closing_cancels_a_blocked_run_and_an_unfinished_partial_run():
    source = """
        import threading
        from kerasnet import tf

        with tf.Graph().as_default():
            queue = tf.raw_ops.FIFOQueueV2(component_types=[tf.int32])
            put = tf.raw_ops.QueueEnqueueV2(handle=queue, components=[1])
            with tf.control_dependencies([put]):
                empty = tf.raw_ops.FIFOQueueV2(component_types=[tf.int32])
                never = tf.raw_ops.QueueDequeueV2(handle=empty, component_types=[tf.int32])
            waiting = tf.raw_ops.QueueDequeueV2(handle=queue, component_types=[tf.int32])
            x = tf.compat.v1.placeholder(tf.int32)
            session = tf.compat.v1.Session()
            session.partial_run_setup([x + 1], [x])

        def close_once_the_run_has_started():
            session.run(waiting)
            session.close()

        threading.Thread(target=close_once_the_run_has_started).start()
        try:
            session.run(never)
        except tf.errors.CancelledError:
            print("cancelled")
    """
    assert output_of(source) == "cancelled"


def test_feeds_in_any_order_reach_the_library_in_one_and_keep_memory_flat():
    source = """
        import random
        from kerasnet import tf
        from kerasnet_core.capi.binding import api
        from tests.processes import memory_growth

        with tf.Graph().as_default():
            terms = [tf.compat.v1.placeholder(tf.int64, []) for _ in range(20)]
            total = tf.add_n([term * 2**i for i, term in enumerate(terms)])
            session = tf.compat.v1.Session()
        orders, session_run = set(), api.unchecked_TF_SessionRun

        def watched_run(session, options, ports, *rest):
            orders.add(tuple(port.operation for port in ports))
            session_run(session, options, ports, *rest)

        def run():
            feeds = {terms[i]: i for i in random.sample(range(20), 20)}
            assert session.run(total, feeds) == sum(i * 2**i for i in range(20))

        api.unchecked_TF_SessionRun = watched_run
        print(memory_growth(run, 5000, warm_up=100))
        api.TF_DeleteTensor = lambda pointer: None
        print(memory_growth(run, 5000, warm_up=0), len(orders))
    """
    growth, growth_without_release, orders = map(float, output_of(source).split())
    assert growth < 3 < growth_without_release
    assert orders == 1


def test_sessions_give_back_their_threads_and_memory():
    source = """
        from kerasnet import tf
        from kerasnet_core.capi.binding import api
        from tests.processes import memory_growth, thread_count

        with tf.Graph().as_default() as graph:
            variable = tf.Variable(tf.ones([500_000]))
        own_threads = tf.compat.v1.ConfigProto(inter_op_parallelism_threads=2)
        closed = []

        def open_run_and_close():
            with tf.compat.v1.Session(graph=graph, config=own_threads) as session:
                session.run(variable.initializer)
                assert session.run(variable)[-1] == 1
            closed.append(session)

        for repeats in (100, 20):
            open_run_and_close()
            before = thread_count()
            print(memory_growth(open_run_and_close, repeats, warm_up=5), thread_count() - before)
            api.TF_DeleteSession = lambda *arguments: None
    """
    growth, threads, leaked_growth, leaked_threads = map(float, output_of(source).split())
    assert growth < 10 < leaked_growth
    assert threads < 5 < leaked_threads


def test_a_light_run_stays_on_the_calling_thread_and_a_heavy_one_does_not():
    source = """
        import resource
        from kerasnet import tf

        def waits_in_a_thousand_runs(fetch):
            call = session.make_callable(fetch)
            call()
            before = resource.getrusage(resource.RUSAGE_SELF).ru_nvcsw
            for _ in range(1000):
                call()
            return resource.getrusage(resource.RUSAGE_SELF).ru_nvcsw - before

        with tf.Graph().as_default(), tf.compat.v1.Session() as session:
            count = tf.Variable(0)
            session.run(count.initializer)
            print(*map(waits_in_a_thousand_runs, [count.assign_add(1), [count.assign_add(1) for _ in range(9)]]))
    """
    light, heavy = map(int, output_of(source).split())
    assert light < 100 < heavy
