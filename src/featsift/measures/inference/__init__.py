"""Evidence with an error rate: p-values of association, posterior probabilities of mattering, and q-values."""
