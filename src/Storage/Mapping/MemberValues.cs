using System.Collections.Concurrent;
using System.Linq.Expressions;
using System.Runtime.CompilerServices;
using DryadNet.Vertex;

namespace DryadNet.Storage.Mapping;

/// <summary>
/// What a sink is given in place of an element: the values of its <see cref="DataSink.SeparateMembers"/> as a tuple. A string is a
/// <see cref="Utf8Text"/> there if the query has it as one. So writing a row makes no object, and decodes and encodes no text.
/// </summary>
internal struct MemberValues<TTuple>(TTuple values) : IMemberValues
    where TTuple : struct
{
    public TTuple Values = values;
}

internal interface IMemberValues;

internal static class MemberValues
{
    // A larger row would take longer to compile and to copy than its object takes to make.
    private const int MostMembers = 128;

    // A tuple of more values has the others in its member Rest.
    private const int TupleValues = 7;

    /// <summary>The members, if their values say all about an element and need no check of it as a whole. Otherwise null.</summary>
    public static Member[]? IfSeparable(Type element, Member[] members) =>
        members.Length is > 0 and <= MostMembers
        && RecordMap.TryOf(element) is { } map
        && Array.TrueForAll(members, member => Types.IsScalar(member.Type) && Array.Exists(map.Members, read => Is(read, member)))
            ? members
            : null;

    public static Expression New(Expression[] values)
    {
        Expression tuple = Tuple(values);
        return Expression.New(typeof(MemberValues<>).MakeGenericType(tuple.Type).GetConstructors()[0], tuple);
    }

    public static bool Is<T>() => typeof(T).IsAssignableTo(typeof(IMemberValues));

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static bool IsNull<TValue>(TValue value) =>
        typeof(TValue) == typeof(Utf8Text) ? ((Utf8Text)(object)value!).IsNull : value is null;

    /// <summary>The type that a member's value has in a T, which is the element or its values.</summary>
    public static Type TypeIn<T>(Member member, int index) => Is<T>() ? Value(Expression.Parameter(typeof(T)), index).Type : member.Type;

    public static Expression Value(Expression row, int index)
    {
        Expression tuple = Expression.Field(row, nameof(MemberValues<>.Values));
        for (; index >= TupleValues; index -= TupleValues)
        {
            tuple = Expression.Field(tuple, "Rest");
        }

        return Expression.Field(tuple, $"Item{index + 1}");
    }

    private static bool Is(Member one, Member other) => one.Info is not null && one.Name == other.Name;

    private static NewExpression Tuple(Expression[] values)
    {
        Expression[] items = values.Length > TupleValues ? [.. values[..TupleValues], Tuple(values[TupleValues..])] : values;
        Type type = Type.GetType($"System.ValueTuple`{items.Length}")!.MakeGenericType([.. items.Select(item => item.Type)]);
        return Expression.New(type.GetConstructors()[0], items);
    }
}

/// <summary>Reads one member from an element, or from its <see cref="MemberValues{TTuple}"/>.</summary>
/// <param name="member">The member.</param>
/// <param name="index">Its place among the members that are written.</param>
internal readonly struct MemberReader<T, TValue>(Member member, int index)
{
    private static readonly ConcurrentDictionary<int, nint> Offsets = [];

    private readonly Func<T, TValue>? _get = MemberValues.Is<T>() ? null : member.Getter<T, TValue>();
    private readonly nint _offset = MemberValues.Is<T>() ? Offsets.GetOrAdd(index, OffsetOf) : 0;

    private delegate nint Distance(ref T row, ref TValue value);

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public TValue Read(in T row) =>
        _get is null ? Unsafe.As<T, TValue>(ref Unsafe.AddByteOffset(ref Unsafe.AsRef(in row), _offset)) : _get(row);

    /// <summary>The value where it lies, if TValue is <see cref="Utf8Text"/>, which only a <see cref="MemberValues{TTuple}"/> holds.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public ref readonly Utf8Text TextIn(in T row) =>
        ref Unsafe.As<T, Utf8Text>(ref Unsafe.AddByteOffset(ref Unsafe.AsRef(in row), _offset));

    // The runtime chooses a tuple's layout, and tells it only through the address of a field.
    private static nint OffsetOf(int index)
    {
        ParameterExpression row = Expression.Variable(typeof(T));
        Expression distance = Expression.Call(new Distance(Between).Method, row, MemberValues.Value(row, index));
        return Expression.Lambda<Func<nint>>(Expression.Block([row], distance)).Compile()();
    }

    private static nint Between(ref T row, ref TValue value) => Unsafe.ByteOffset(ref row, ref Unsafe.As<TValue, T>(ref value));
}
