// Stands in for the package `collection`, which the client uses only to compare models.

class DeepCollectionEquality {
  const DeepCollectionEquality();

  bool equals(Object? one, Object? other) => throw UnimplementedError();
}
