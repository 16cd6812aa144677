from widefold_plugins.pca.subspace import SampleSpacePca, Subspace
from widefold_plugins.solvers.pca.space import SampleSpace, leading_axes


class Classical(SampleSpacePca):
    """Ordinary PCA: the directions of greatest variance about the mean.

    The most precise choice for clean data, and the one to compare the robust methods with. A single
    distant sample, or a pair of relatives, can take a component for itself.
    """

    name = "pca.classical"
    title = "classical PCA"

    def subspace(self, space: SampleSpace, seed: int) -> Subspace:
        centre = space.points.mean(axis=0)
        return Subspace(centre, leading_axes(space.points - centre, self.components))
