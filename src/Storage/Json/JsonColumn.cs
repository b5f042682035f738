using System.Runtime.CompilerServices;
using System.Text.Json.Serialization.Metadata;
using DryadNet.Storage.Mapping;
using DryadNet.Vertex;

namespace DryadNet.Storage.Json;

/// <summary>One field's values. Single values are parsed from the line; the serializer makes the rest.</summary>
internal abstract unsafe class JsonColumn(JsonShape shape)
{
    /// <summary>Whether JSON's null is null for the member, as opposed to its default or an error.</summary>
    public bool TakesNull { get; set; }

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

    /// <summary>
    /// Reads values into the rows from one on, and returns how many it read. It stops at a value that needs more than parsing, such as
    /// an object, a misfit, or a null that stands for a default. If the query does not use the column, the values need only be checked.
    /// </summary>
    public virtual int ReadPlain(ReadOnlySpan<JsonValueBytes> values, int firstRow, bool isUsed) => 0;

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

        [MethodImpl(MethodImplOptions.AggressiveOptimization)]
        public override int ReadPlain(ReadOnlySpan<JsonValueBytes> values, int firstRow, bool isUsed)
        {
            if (_scalar is not { } scalar)
            {
                return 0;
            }

            PlainNumbers sure = isUsed ? default : scalar.Plain;
            Span<T> rows = Values.AsSpan(firstRow, values.Length);
            int i = 0;
            while (
                i < values.Length && (sure.Contain(values[i].Start, values[i].Length) || scalar.TryReadPlain(values[i].Span, out rows[i]))
            )
            {
                i++;
            }

            return i;
        }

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

        [MethodImpl(MethodImplOptions.AggressiveOptimization)]
        public override int ReadPlain(ReadOnlySpan<JsonValueBytes> values, int firstRow, bool isUsed)
        {
            if (_scalar is not { } scalar)
            {
                return 0;
            }

            PlainNumbers sure = isUsed ? default : scalar.Plain;
            Span<T?> rows = Values.AsSpan(firstRow, values.Length);
            for (int i = 0; i < values.Length; i++)
            {
                if ((*values[i].Start == 'n' && TakesNull) || sure.Contain(values[i].Start, values[i].Length))
                {
                    rows[i] = null;
                }
                else if (scalar.TryReadPlain(values[i].Span, out T value))
                {
                    rows[i] = value;
                }
                else
                {
                    return i;
                }
            }

            return values.Length;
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

        /// <summary>A string without escapes is not copied. It stays in the reader's buffer until the next batch.</summary>
        [MethodImpl(MethodImplOptions.AggressiveOptimization)]
        public override int ReadPlain(ReadOnlySpan<JsonValueBytes> values, int firstRow, bool isUsed)
        {
            if (Shape is not TextShape)
            {
                return 0;
            }

            Span<Utf8Text> rows = Values.AsSpan(firstRow, values.Length);
            for (int i = 0; i < values.Length; i++)
            {
                JsonValueBytes value = values[i];
                bool isString = *value.Start == '"';
                if (isString ? scope.HasEscapes(value.Span) : *value.Start != 'n' || !TakesNull)
                {
                    return i;
                }

                rows[i] = isString && isUsed ? new Utf8Text(value.Start + 1, value.Length - 2) : default;
            }

            return values.Length;
        }

        public override void Set(object? value, int row) => Values[row] = value is string text ? arena.Add(text) : default;
    }
}
