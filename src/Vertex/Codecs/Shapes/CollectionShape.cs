using System.Collections;
using System.Reflection;
using System.Runtime.CompilerServices;

namespace DryadNet.Vertex;

/// <summary>
/// A collection that is rebuilt from its settings and elements, because its fields hold hash codes, cycles or spare room.
/// </summary>
internal abstract class CollectionShape(Type type) : TypeShape(type)
{
    /// <summary>The shape of a user's subclass, or null if this collection cannot be rebuilt inside one.</summary>
    public abstract TypeShape? ForSubclass(Type subclass);
}

internal sealed class CollectionShape<T, TSettings, TItem> : CollectionShape
    where T : class
{
    public CollectionShape(Type type, Func<T, TSettings> settings, Func<T, IEnumerable<TItem>> elements)
        : base(type)
    {
        Settings = settings;
        Elements = elements;
        ExtraFields = typeof(T).IsInterface
            ? []
            : [.. ObjectShape.StateOf(type).Where(field => !field.DeclaringType!.IsAssignableFrom(typeof(T)))];
        Parts = [new("Comparer", typeof(TSettings), value => settings((T)value)), .. ExtraFields.Select(Part.Of)];
    }

    public Func<T, TSettings> Settings { get; }

    public Func<T, IEnumerable<TItem>> Elements { get; }

    /// <summary>Makes a collection that cannot be added to. Otherwise <see cref="Create"/> and <see cref="Add"/> are set.</summary>
    public Func<TSettings, TItem[], T>? Build { get; init; }

    public Func<TSettings, int, T>? Create { get; init; }

    public Action<T, TItem>? Add { get; init; }

    /// <summary>The fields that a subclass adds.</summary>
    public FieldInfo[] ExtraFields { get; }

    public override IReadOnlyList<Part> Parts { get; }

    public override Type ItemType => typeof(TItem);

    public override IEnumerable Items(object value) => Elements((T)value);

    public override TypeShape? ForSubclass(Type subclass) =>
        Create is null
            ? null
            : new CollectionShape<T, TSettings, TItem>(subclass, Settings, Elements)
            {
                Create = (settings, count) => Transplant(Create(settings, count), subclass),
                Add = Add,
            };

    // No constructor of the subclass runs: it could add elements of its own.
    private static T Transplant(T empty, Type subclass)
    {
        object instance = RuntimeHelpers.GetUninitializedObject(subclass);
        foreach (FieldInfo field in typeof(T).InstanceFields())
        {
            field.SetValue(instance, field.GetValue(empty));
        }

        return (T)instance;
    }
}
