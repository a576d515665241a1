"""What a data set holds, and which protocols suit it. No model is trained."""
