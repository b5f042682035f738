using System.Runtime.CompilerServices;
using System.Text.RegularExpressions;

namespace DryadNet.Vertex;

// Searches that the framework offers for spans. They get the text's characters on the stack, so that no string is made.
internal static partial class Utf8Strings
{
    private const int LongestOnStack = 512;

    [SkipLocalsInit]
    [MethodImpl(MethodImplOptions.AggressiveOptimization)]
    public static bool StartsWith(Utf8Text text, string value, StringComparison comparison) =>
        value is null || text.IsNull
            ? DecodeSlice(text)!.StartsWith(value!, comparison)
            : Characters(text, stackalloc char[LongestOnStack]).StartsWith(value, comparison);

    [SkipLocalsInit]
    [MethodImpl(MethodImplOptions.AggressiveOptimization)]
    public static bool EndsWith(Utf8Text text, string value, StringComparison comparison) =>
        value is null || text.IsNull
            ? DecodeSlice(text)!.EndsWith(value!, comparison)
            : Characters(text, stackalloc char[LongestOnStack]).EndsWith(value, comparison);

    [SkipLocalsInit]
    [MethodImpl(MethodImplOptions.AggressiveOptimization)]
    public static bool Contains(Utf8Text text, string value, StringComparison comparison) =>
        comparison == StringComparison.Ordinal ? Contains(text, value)
        : value is null || text.IsNull ? DecodeSlice(text)!.Contains(value!, comparison)
        : Characters(text, stackalloc char[LongestOnStack]).Contains(value, comparison);

    [SkipLocalsInit]
    [MethodImpl(MethodImplOptions.AggressiveOptimization)]
    public static bool IsMatch(Regex pattern, Utf8Text text) =>
        text.IsNull ? pattern.IsMatch(DecodeSlice(text)!) : pattern.IsMatch(Characters(text, stackalloc char[LongestOnStack]));

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static ReadOnlySpan<char> Characters(scoped in Utf8Text text, Span<char> room) =>
        System.Text.Unicode.Utf8.ToUtf16(text.Bytes, room, out _, out int written, replaceInvalidSequences: false)
        == System.Buffers.OperationStatus.Done
            ? room[..written]
            : DecodeSlice(text);
}
