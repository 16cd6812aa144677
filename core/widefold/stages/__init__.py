"""The base class of each stage, which fixes what its methods take and give."""
