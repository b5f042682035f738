using DryadNet.Vertex;

namespace DryadNet.Storage.Mapping;

/// <summary>One field's values for the rows of a batch.</summary>
internal interface IBatchColumn<T>
{
    T[] Values { get; }
}

internal static class BatchColumn
{
    public const int Rows = Selection.MostRows;

    public static ReadOnlySpan<T> Values<T>(object column, int rows) => ((IBatchColumn<T>)column).Values.AsSpan(0, rows);

    /// <summary>A column of the field's type with one value, or its default, in every row.</summary>
    public static object Constant(Type type, object? value) => Generics.New<object>(typeof(ConstantColumn<>), [type], value);

    /// <summary>A member's column with one value of the member's type in every row. The arena must last as long as the column.</summary>
    public static object Constant(Member member, object? value, TextArena arena) =>
        Constant(member.FieldType, member.FieldType == typeof(Utf8Text) && value is string text ? arena.Add(text) : value);

    private sealed class ConstantColumn<T> : IBatchColumn<T>
    {
        public ConstantColumn(object? value) => Array.Fill(Values, value is null ? default! : (T)value);

        public T[] Values { get; } = new T[Rows];
    }
}
