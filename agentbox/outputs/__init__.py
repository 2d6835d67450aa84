"""The serializers of the API's responses."""
