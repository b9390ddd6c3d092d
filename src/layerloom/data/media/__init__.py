"""Data that is not a table: folders of pictures, IDX and .npz arrays, and text."""
