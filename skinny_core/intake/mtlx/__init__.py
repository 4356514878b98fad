"""MaterialX documents as USD layers, for the builds of USD that lack usdMtlx."""
