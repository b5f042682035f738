using System.Runtime.CompilerServices;
using System.Text;

namespace DryadNet.Storage.Mapping;

/// <summary>A set of texts that stand for null.</summary>
internal sealed class NullTexts
{
    private readonly byte[][] _texts;
    private readonly bool[] _firstBytes = new bool[256];

    public NullTexts(IEnumerable<string> texts)
    {
        _texts = [.. texts.Select(Encoding.UTF8.GetBytes)];
        foreach (byte[] text in _texts.Where(text => text.Length > 0))
        {
            _firstBytes[text[0]] = true;
        }
    }

    /// <summary>Those of every format, for a nullable member that is not text and cannot take them as a value.</summary>
    public static NullTexts Usual { get; } = new(new CsvOptions().NullValues);

    public static NullTexts None { get; } = new([]);

    public static NullTexts OnlyEmpty { get; } = new([""]);

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public bool Contains(ReadOnlySpan<byte> text) => (text.IsEmpty || _firstBytes[text[0]]) && Search(text);

    /// <summary>For a value that is not text, where spaces do not count.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public bool ContainsTrimmed(ReadOnlySpan<byte> text) =>
        Contains(text is [(byte)' ', ..] or [.., (byte)' '] ? text.Trim((byte)' ') : text);

    private bool Search(ReadOnlySpan<byte> text)
    {
        foreach (byte[] each in _texts)
        {
            if (text.SequenceEqual(each))
            {
                return true;
            }
        }

        return false;
    }
}
