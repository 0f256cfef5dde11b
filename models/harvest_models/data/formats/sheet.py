"""What a reader finds out about one photo."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from harvest_models.data.dataset import Split
from harvest_models.data.drawing import Shape
from harvest_models.data.naming import Label
from harvest_models.data.photos import Frame


@dataclass(frozen=True, eq=False)
class Sheet:
    format: str
    source: Path
    """The file with the labels."""
    photo: Path
    size: tuple[int, int] | None
    """The width and height that the labels were made for, where they say."""
    shapes: tuple[Shape, ...] = ()
    values: dict[int, Label] = field(default_factory=dict)
    """Where the source is a mask, the label of each value in it."""
    split: Split | None = None
    embedded: Frame | None = None
    """Set when the photo is to be read from inside the source."""

    @property
    def labels(self) -> list[Label]:
        return [*self.values.values(), *(shape.label for shape in self.shapes)]

    @property
    def has_mask(self) -> bool:
        return bool(self.values) or any(shape.regions for shape in self.shapes)


@contextmanager
def blaming(path: Path, place: str = "") -> Iterator[None]:
    """Turns whatever goes wrong with a file's content into one line that names the file."""
    try:
        yield
    except KeyError as error:
        raise ValueError(f"{path}{place}: {error} is missing") from None
    except UnicodeError:
        raise ValueError(f"{path}: save it as UTF-8") from None
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or str(error)
        raise ValueError(cause if cause.startswith(str(path)) else f"{path}{place}: {cause}") from None
    except (TypeError, AttributeError, IndexError, OverflowError, RecursionError) as error:
        raise ValueError(f"{path}{place}: not laid out as its format has it ({error})") from None


def recorded_size(width: object, height: object) -> tuple[int, int] | None:
    """Some tools leave the size out, or write 0."""
    size = round(float(str(width or 0))), round(float(str(height or 0)))
    return size if all(size) else None
