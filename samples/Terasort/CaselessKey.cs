using DryadNet;

namespace Terasort;

/// <summary>The key of the DryadLINQ paper's sort: a to z count as A to Z.</summary>
internal readonly record struct CaselessKey(Key Bytes) : IComparable<CaselessKey>, ISortPrefix
{
    public int CompareTo(CaselessKey other) => ToUpper().CompareTo(other.ToUpper());

    public ulong GetSortPrefix() => ToUpper().GetSortPrefix();

    private Key ToUpper()
    {
        Key upper = Bytes;
        foreach (ref byte letter in upper)
        {
            letter -= (byte)(char.IsAsciiLetterLower((char)letter) ? 'a' - 'A' : 0);
        }

        return upper;
    }
}
