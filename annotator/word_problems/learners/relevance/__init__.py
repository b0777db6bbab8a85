"""Learners for schemes with an expression field: which sentences and numbers does a problem not need?"""
