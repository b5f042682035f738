namespace DryadNet;

/// <summary>How blocks of rows are compressed.</summary>
public enum ChannelCompression
{
    /// <summary>Compresses where that is likely to be faster.</summary>
    Auto,

    /// <summary>Never compresses.</summary>
    None,

    /// <summary>LZ4: fast, with modest savings.</summary>
    Lz4,

    /// <summary>Zstandard: slower, with larger savings.</summary>
    Zstd,
}
