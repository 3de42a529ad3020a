"""Imports TensorFlow and tfjs graphs, without TensorFlow."""
