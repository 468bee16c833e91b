"""Why a pair has its probability: contributions of groups of features, and facts to cite."""
