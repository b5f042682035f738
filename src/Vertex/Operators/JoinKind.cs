using System.Runtime.CompilerServices;

namespace DryadNet.Vertex;

/// <summary>What a join yields for a left row.</summary>
internal enum JoinKind
{
    /// <summary>A row for each match.</summary>
    Inner,

    /// <summary>A row for each match, or one row if there is none.</summary>
    Left,

    /// <summary>As <see cref="Left"/>, and one row for each right row that has no match.</summary>
    Full,

    /// <summary>One row if there is a match.</summary>
    Semi,

    /// <summary>One row if there is no match.</summary>
    Anti,

    /// <summary>One row, which says whether there is a match.</summary>
    Mark,
}

/// <summary>A kernel's kind is a constant, so these tests cost its loops nothing.</summary>
internal static class JoinKinds
{
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static bool KeepsMatched(this JoinKind kind) => kind != JoinKind.Anti;

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static bool KeepsUnmatched(this JoinKind kind) => kind is JoinKind.Left or JoinKind.Full or JoinKind.Anti or JoinKind.Mark;

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static bool StopsAtFirstMatch(this JoinKind kind) => kind is JoinKind.Semi or JoinKind.Anti or JoinKind.Mark;
}
