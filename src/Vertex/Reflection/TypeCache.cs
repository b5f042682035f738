using System.Runtime.CompilerServices;

namespace DryadNet.Vertex;

/// <summary>Remembers something about each type for as long as the type lives, so a collectible assembly can still unload.</summary>
internal sealed class TypeCache<TValue>(Func<Type, TValue> compute)
{
    private readonly ConditionalWeakTable<Type, StrongBox<TValue>> _values = [];

    public TValue this[Type type] =>
        (_values.TryGetValue(type, out StrongBox<TValue>? box) ? box : _values.GetOrAdd(type, new StrongBox<TValue>(compute(type)))).Value!;
}
