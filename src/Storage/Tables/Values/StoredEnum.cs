using System.Globalization;
using System.Numerics;
using System.Runtime.CompilerServices;
using DryadNet.Vertex;

namespace DryadNet.Storage;

/// <summary>An enum is stored as numbers, and its schema says what they were called.</summary>
internal static class StoredEnum
{
    public static Dictionary<string, decimal>? NamesOf(Type type) =>
        type.IsEnum
            ? Enum.GetNames(type)
                .ToDictionary(name => name, name => Convert.ToDecimal(Enum.Parse(type, name), CultureInfo.InvariantCulture))
            : null;

    /// <summary>Whether every name that both have has the same number. Where names are not known, numbers are all there is.</summary>
    public static bool KeepsNumbers(Dictionary<string, decimal>? stored, Dictionary<string, decimal>? own) =>
        stored is null || own is null || stored.All(member => own.GetValueOrDefault(member.Key, member.Value) == member.Value);
}

/// <summary>Reads an enum whose members have other numbers than when it was stored, by their names.</summary>
internal sealed class StoredRenumbered<TNumber, T> : StoredCodec<T>
    where TNumber : struct, IBinaryInteger<TNumber>
    where T : struct, Enum
{
    private readonly StoredFixed<TNumber> _numbers = new();
    private readonly bool _isFlags = typeof(T).IsDefined(typeof(FlagsAttribute), inherit: false);
    private readonly Dictionary<TNumber, TNumber> _renumbered = [];
    private readonly Dictionary<TNumber, string> _lost = [];
    private readonly string _path;

    public StoredRenumbered(Dictionary<string, decimal> stored, string path)
    {
        _path = path;
        Dictionary<string, decimal> own = StoredEnum.NamesOf(typeof(T))!;
        foreach ((string name, decimal number) in stored)
        {
            _ = own.TryGetValue(name, out decimal now)
                ? _renumbered.TryAdd(TNumber.CreateChecked(number), TNumber.CreateChecked(now))
                : _lost.TryAdd(TNumber.CreateChecked(number), name);
        }
    }

    public override void Write(ColumnBuffer column, T value) => throw new NotSupportedException();

    public override T Read(ColumnCursor column)
    {
        TNumber stored = _numbers.Read(column);
        return Unsafe.BitCast<TNumber, T>(_renumbered.TryGetValue(stored, out TNumber number) ? number : Unnamed(stored));
    }

    private TNumber Unnamed(TNumber stored)
    {
        if (!_isFlags)
        {
            // A number that never had a name keeps its meaning unless it has been given one.
            return !_lost.ContainsKey(stored) && !Enum.IsDefined(Unsafe.BitCast<TNumber, T>(stored)) ? stored : throw Lost(stored);
        }

        TNumber flags = TNumber.Zero;
        for (TNumber rest = stored; !TNumber.IsZero(rest); rest &= rest - TNumber.One)
        {
            TNumber lowest = rest & ~(rest - TNumber.One);
            flags |= _renumbered.TryGetValue(lowest, out TNumber flag) ? flag : throw Lost(lowest);
        }

        return flags;
    }

    private SchemaMismatchException Lost(TNumber stored) =>
        new(
            $"{_path} holds {_lost.GetValueOrDefault(stored) ?? stored.ToString()}, which {typeof(T).Display()} has no member for, "
                + "and its members have been renumbered"
        );
}
