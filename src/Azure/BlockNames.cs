using System.Security.Cryptography;
using System.Text;

namespace DryadNet.Storage;

/// <summary>The ids of one upload's blocks, which differ from those of every other attempt that writes the same blob.</summary>
/// <param name="Mark">Tells the upload from all others.</param>
/// <param name="Bytes">The length of an id.</param>
internal sealed record BlockNames(string Mark, int Bytes)
{
    /// <summary>As in the uploads of Azure's SDK.</summary>
    public const int UsualBytes = 48;

    /// <summary>With fewer, two blocks might get one name.</summary>
    public const int FewestBytes = 12;

    public string this[int block] =>
        Convert.ToBase64String(SHA512.HashData(Encoding.UTF8.GetBytes(FormattableString.Invariant($"{Mark} {block}"))), 0, Bytes);

    public string[] First(int count) => [.. Enumerable.Range(0, count).Select(block => this[block])];
}
