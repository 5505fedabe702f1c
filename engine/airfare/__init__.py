"""Airfare: which pricing policy earns more?"""
