"""CIFAR-100: small colour photographs in 100 classes. By Alex Krizhevsky, Vinod Nair and Geoffrey Hinton."""

from kerasnet_datasets.arrays import TrainAndTest, check_choice
from kerasnet_datasets.cifar import DATA_FORMATS, load_batches
from kerasnet_datasets.published import KERAS_ADDRESS, Source

__all__ = ["get_label_names", "load_data"]

SOURCE = Source(
    "cifar100",
    KERAS_ADDRESS,
    {"cifar-100-python.tar.gz": "85cd44d02ba6437773c5bbd22e183051d648de2e7d6b014e1ef29b855ba677a7"},
)

_LABEL_NAMES = {
    "fine": """
        apple aquarium_fish baby bear beaver bed bee beetle bicycle bottle
        bowl boy bridge bus butterfly camel can castle caterpillar cattle
        chair chimpanzee clock cloud cockroach couch crab crocodile cup dinosaur
        dolphin elephant flatfish forest fox girl hamster house kangaroo keyboard
        lamp lawn_mower leopard lion lizard lobster man maple_tree motorcycle mountain
        mouse mushroom oak_tree orange orchid otter palm_tree pear pickup_truck pine_tree
        plain plate poppy porcupine possum rabbit raccoon ray road rocket
        rose sea seal shark shrew skunk skyscraper snail snake spider
        squirrel streetcar sunflower sweet_pepper table tank telephone television tiger tractor
        train trout tulip turtle wardrobe whale willow_tree wolf woman worm
    """,
    "coarse": """
        aquatic_mammals fish flowers food_containers fruit_and_vegetables
        household_electrical_devices household_furniture insects large_carnivores large_man-made_outdoor_things
        large_natural_outdoor_scenes large_omnivores_and_herbivores medium_mammals non-insect_invertebrates people
        reptiles small_mammals trees vehicles_1 vehicles_2
    """,
}


def load_data(label_mode: str = "fine", data_format: str = "channels_last") -> TrainAndTest:
    """As `kerasnet.datasets.cifar100.load_data`, with `data_format` `"channels_last"` or `"channels_first"`."""
    check_choice("label_mode", label_mode, _LABEL_NAMES)
    check_choice("data_format", data_format, DATA_FORMATS)
    folder = SOURCE.fetch("cifar-100-python.tar.gz", "cifar-100-python-target", extract=True) / "cifar-100-python"
    return (
        load_batches([folder / "train"], f"{label_mode}_labels", "int64", data_format),
        load_batches([folder / "test"], f"{label_mode}_labels", "int64", data_format),
    )


def get_label_names(label_mode: str = "fine") -> tuple[str, ...]:
    """The name of each class, by label: 100 for the `label_mode` "fine", and 20 for "coarse"."""
    check_choice("label_mode", label_mode, _LABEL_NAMES)
    return tuple(_LABEL_NAMES[label_mode].split())
