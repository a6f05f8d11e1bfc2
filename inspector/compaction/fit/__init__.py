"""This private package plans a fit: the cuts that bring a context down to a target size while losing least.

A fit takes waste first, then stale output, then finished work, and then it writes summaries.
"""
