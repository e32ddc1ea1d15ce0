"""Event files as real TensorBoard reads them. This runs in the oracle."""


def summaries_in(tf, folder):
    """The plugin, description, steps and values of each "run/tag" under `folder`. Images come decoded."""
    from tensorboard.backend.event_processing.plugin_event_multiplexer import EventMultiplexer

    runs = EventMultiplexer(size_guidance={"tensors": 0}).AddRunsFromDirectory(str(folder)).Reload()
    found = {}
    for run, contents in runs.Runs().items():
        for tag in contents["tensors"]:
            metadata, events = runs.SummaryMetadata(run, tag), runs.Tensors(run, tag)
            plugin, values = metadata.plugin_data.plugin_name, [tf.make_ndarray(each.tensor_proto) for each in events]
            if plugin == "images":
                values = [[*value[:2], *map(tf.io.decode_png, value[2:])] for value in values]
            found[f"{run}/{tag}".removeprefix("./")] = {
                "plugin": plugin,
                "description": metadata.summary_description,
                "steps": [each.step for each in events],
                "values": values,
            }
    return found
