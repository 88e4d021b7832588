"""Bayesian regression on all markers: one compiled sweep, under a sampler and two fast approximations."""
