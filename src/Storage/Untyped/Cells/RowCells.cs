using System.Runtime.CompilerServices;
using DryadNet.Storage.Mapping;

namespace DryadNet.Storage.Untyped;

/// <summary>What generated code calls in place of <see cref="DryadRow.Get"/> for a field that has a type.</summary>
internal static class RowCells
{
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static T Required<T>(T? value, RowColumn column)
        where T : struct => value ?? Throw<T>(column);

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static T Converted<TFrom, T>(TFrom value, RowColumn column) =>
        typeof(TFrom) == typeof(long) && typeof(T) == typeof(int) && (long)(object)value! == (int)(long)(object)value
            ? (T)(object)(int)(long)(object)value
            : Convert<TFrom, T>(value, column);

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static T? ConvertedOrNull<TFrom, T>(TFrom? value, RowColumn column)
        where TFrom : struct
        where T : struct => value is { } present ? Converted<TFrom, T>(present, column) : null;

    public static T Get<T>(object? cell, RowColumn column) => column.Get<T>(column.IsNested ? CellValues.Plain(cell) : cell);

    public static T Written<T>(object? cell, RowColumn column, bool isStrict) => column.Written<T>(cell, isStrict);

    public static string? Canonical(string? cell, RowColumn column) => (string?)column.Rule.Canonical(cell);

    public static bool AreNoOthers(bool hasOthers) => hasOthers ? throw new BeyondSampleException() : true;

    public static bool Converts(Type from, Type to) => Vertex.Generics.Call<bool>(typeof(RowCells), nameof(HasConversion), [from, to]);

    private static bool HasConversion<TFrom, T>() => Conversions<TFrom, T>.Convert is not null;

    [MethodImpl(MethodImplOptions.NoInlining)]
    private static T Throw<T>(RowColumn column) => throw column.NullFor(typeof(T));

    private static T Convert<TFrom, T>(TFrom value, RowColumn column)
    {
        try
        {
            return Conversions<TFrom, T>.One(value);
        }
        catch (Exception e) when (Conversion.IsMisfit(e))
        {
            throw column.Misfit(typeof(T), e);
        }
    }
}

/// <summary>The conversion that fills a member of one type from a stored value of another.</summary>
internal static class Conversions<TFrom, T>
{
    public static readonly Conversion<TFrom, T>? Convert = Conversion.Find<TFrom, T>();

    public static T One(TFrom value)
    {
        T result = default!;
        (Convert ?? throw new InvalidCastException($"It holds {Types.Name(typeof(TFrom))}."))(new(in value), new(ref result));
        return result;
    }
}
