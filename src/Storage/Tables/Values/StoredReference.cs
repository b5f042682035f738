using System.Reflection;
using System.Runtime.CompilerServices;
using DryadNet.Vertex;

namespace DryadNet.Storage;

internal interface IStoredReference
{
    /// <summary>The codec for exactly the declared class. It is set once this one is known, since a class may refer to itself.</summary>
    StoredCodec? Exact { get; set; }
}

/// <summary>A variable that may hold null or a subclass. It starts with one of the <see cref="ReferenceTags"/>.</summary>
internal sealed class StoredReference<T> : StoredCodec<T?>, IStoredReference
{
    private const int DeepestNesting = 64;
    private readonly FieldInfo[] _ownSingletons = SingletonsOf(typeof(T));
    private StoredCodec<T>? _exact;

    public StoredCodec? Exact
    {
        get => _exact;
        set => _exact = value is null or StoredCodec<T> ? (StoredCodec<T>?)value : new Subclass(value);
    }

    private static StoredOpaque<T> Deep => new(ValueCodec.Declared(typeof(T)));

    /// <summary>Whether a value is nothing but the fields of the declared class.</summary>
    public bool IsPlain(T? value) => value?.GetType() == typeof(T) && _exact is not null && SingletonOf(value, _ownSingletons) is null;

    public override void Write(ColumnBuffer column, T? value)
    {
        if (value is null)
        {
            column.WriteNumber(ReferenceTags.Null);
            return;
        }

        if (column.Depth == DeepestNesting)
        {
            column.WriteNumber(ReferenceTags.Deep);
            column.WriteText(SchemaBuilder.Signature(typeof(T)));
            Deep.Write(column, value);
            return;
        }

        bool isDeclared = _exact is not null && value.GetType() == typeof(T);
        if (SingletonOf(value, isDeclared ? _ownSingletons : SingletonsOf(value.GetType())) is { } singleton)
        {
            column.WriteNumber(ReferenceTags.Singleton);
            column.WriteText(singleton.Name);
        }

        column.Depth++;
        if (isDeclared)
        {
            column.WriteNumber(ReferenceTags.Declared);
            _exact!.Write(column, value);
        }
        else
        {
            DefinedTypes.Write(column, value, typeof(T));
        }

        column.Depth--;
    }

    public override T? Read(ColumnCursor column)
    {
        switch (column.ReadNumber())
        {
            case ReferenceTags.Declared:
                return _exact!.Read(column);
            case ReferenceTags.Null:
                return default(T) is null
                    ? default
                    : throw new SchemaMismatchException($"it holds a null, which {typeof(T).Display()} cannot be");
            case ReferenceTags.Singleton:
                return Singleton(column.ReadText()!, Read(column)!);
            case ReferenceTags.Deep:
                return column.ReadText() == SchemaBuilder.Signature(typeof(T))
                    ? Deep.Read(column)
                    : throw new SchemaMismatchException(
                        $"{typeof(T).Display()} has changed, and values nested over {DeepestNesting} deep need the type that wrote them"
                    );
            case long tag:
                RuntimeHelpers.EnsureSufficientExecutionStack();
                return (T?)DefinedTypes.Bind(column.ReadDefined(tag), typeof(T)).ReadBoxed(column);
        }
    }

    private static FieldInfo[] SingletonsOf(Type type) => (TypeShape.Of(type) as ObjectShape)?.Singletons ?? [];

    private static FieldInfo? SingletonOf(object value, FieldInfo[] singletons)
    {
        foreach (FieldInfo singleton in singletons)
        {
            if (singleton.GetValue(null) == value)
            {
                return singleton;
            }
        }

        return null;
    }

    /// <summary>This program's well-known instance, if it has the same state as the one that was stored.</summary>
    private static T Singleton(string name, T copy) =>
        SingletonsOf(copy!.GetType()).FirstOrDefault(field => field.Name == name)?.GetValue(null) is T own
        && own.GetType() == copy.GetType()
        && ObjectShape.StateOf(own.GetType()).All(field => Equals(field.GetValue(own), field.GetValue(copy)))
            ? own
            : copy;

    /// <summary>A subclass of a collection that adds no fields has the codec of that collection, which makes the subclass.</summary>
    private sealed class Subclass(StoredCodec collection) : StoredCodec<T>
    {
        public override void Write(ColumnBuffer column, T value) => collection.WriteBoxed(column, value!);

        public override T Read(ColumnCursor column) => (T)collection.ReadBoxed(column)!;
    }
}
