"""The shapes in which datasets of maths word problems come."""
