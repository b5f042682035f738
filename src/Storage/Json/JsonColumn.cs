using System.Text.Json.Serialization.Metadata;
using DryadNet.Storage.Mapping;
using DryadNet.Vertex;

namespace DryadNet.Storage.Json;

/// <summary>One field's values. Single values are parsed from the line; the serializer makes the rest.</summary>
internal abstract class JsonColumn(JsonShape shape)
{
    protected JsonShape Shape { get; } = shape;

    public static JsonColumn For(Type type, JsonShape shape, JsonScope scope, TextArena arena)
    {
        JsonTypeInfo info = scope.Options.GetTypeInfo(type);
        return type == typeof(string) ? new TextColumn(shape, (JsonTypeInfo<string>)info, scope, arena)
            : Nullable.GetUnderlyingType(type) is { } value
                ? Generics.New<JsonColumn>(typeof(NullableColumn<>), [value], shape, info, scope)
            : Generics.New<JsonColumn>(typeof(ValueColumn<>), [type], shape, info, scope);
    }

    public abstract void Read(ReadOnlySpan<byte> json, int row);

    /// <summary>Throws if <see cref="Read"/> would, and builds the value only if nothing else tells.</summary>
    public void Check(ReadOnlySpan<byte> json, int row)
    {
        if (!Shape.Rewrite(json, null))
        {
            Read(json, row);
        }
    }

    /// <summary>Stores a value of the member's type, or null for its default.</summary>
    public abstract void Set(object? value, int row);

    private class ValueColumn<T>(JsonShape shape, JsonTypeInfo<T> info, JsonScope scope) : JsonColumn(shape), IBatchColumn<T>
    {
        private readonly ScalarShape<T>? _scalar = shape as ScalarShape<T> is { MayBeObject: false } scalar ? scalar : null;

        public T[] Values { get; } = new T[BatchColumn.Rows];

        public override void Read(ReadOnlySpan<byte> json, int row) =>
            Values[row] = _scalar is null ? scope.Read(json, Shape, info)! : _scalar.Read(json);

        public override void Set(object? value, int row) => Values[row] = value is null ? default! : (T)value;
    }

    private sealed class NullableColumn<T>(JsonShape shape, JsonTypeInfo<T?> info, JsonScope scope) : ValueColumn<T?>(shape, info, scope)
        where T : struct
    {
        private readonly ScalarShape<T>? _scalar = shape as ScalarShape<T> is { MayBeObject: false } scalar ? scalar : null;

        public override void Read(ReadOnlySpan<byte> json, int row)
        {
            if (_scalar is null)
            {
                base.Read(json, row);
            }
            else
            {
                Values[row] = _scalar.Read(json);
            }
        }
    }

    private sealed class TextColumn(JsonShape shape, JsonTypeInfo<string> info, JsonScope scope, TextArena arena)
        : JsonColumn(shape),
            IBatchColumn<Utf8Text>
    {
        public Utf8Text[] Values { get; } = new Utf8Text[BatchColumn.Rows];

        public override void Read(ReadOnlySpan<byte> json, int row)
        {
            if (Shape is TextShape text)
            {
                Values[row] = arena.Add(text.Read(json));
            }
            else
            {
                Set(scope.Read(json, Shape, info), row);
            }
        }

        public override void Set(object? value, int row) => Values[row] = value is string text ? arena.Add(text) : default;
    }
}
