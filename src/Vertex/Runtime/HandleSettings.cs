using System.Reflection;
using System.Security.Cryptography;

namespace DryadNet.Vertex;

/// <summary>Travels in place of a static that stays the worker's own, and gives that the settings which the client's has.</summary>
internal abstract record HandleSettings
{
    /// <summary>Null if nothing is known of the settings of such an object.</summary>
    public static HandleSettings? Of(object handle) =>
        handle switch
        {
            HttpClient client => new Http(
                client.BaseAddress,
                client.Timeout,
                client.MaxResponseContentBufferSize,
                client.DefaultRequestVersion,
                client.DefaultVersionPolicy,
                [.. client.DefaultRequestHeaders.NonValidated.Select(header => (header.Key, header.Value.ToArray()))]
            ),
            SymmetricAlgorithm cipher => new Cipher(cipher.Key, cipher.IV, cipher.Mode, cipher.Padding, cipher.FeedbackSize),
            KeyedHashAlgorithm hash => new KeyedHash(hash.Key),
            ManualResetEventSlim signal => new Signal(signal.IsSet),
            _ => null,
        };

    /// <param name="handle">Null if the job's code has yet to make it.</param>
    public abstract void ApplyTo(object? handle);

    private sealed record Http(
        Uri? Address,
        TimeSpan Timeout,
        long BufferBytes,
        Version Version,
        HttpVersionPolicy Policy,
        (string Name, string[] Values)[] Headers
    ) : HandleSettings
    {
        public override void ApplyTo(object? handle)
        {
            if (handle is HttpClient client)
            {
                // An earlier job may have sent requests, after which a client refuses new settings.
                typeof(HttpClient).GetField("_operationStarted", TypeFacts.DeclaredInstance)?.SetValue(client, false);
                (client.BaseAddress, client.Timeout, client.MaxResponseContentBufferSize) = (Address, Timeout, BufferBytes);
                (client.DefaultRequestVersion, client.DefaultVersionPolicy) = (Version, Policy);
                client.DefaultRequestHeaders.Clear();
                Array.ForEach(Headers, header => client.DefaultRequestHeaders.TryAddWithoutValidation(header.Name, header.Values));
            }
        }
    }

    private sealed record Cipher(byte[] Key, byte[] Vector, CipherMode Mode, PaddingMode Padding, int FeedbackSize) : HandleSettings
    {
        public override void ApplyTo(object? handle)
        {
            if (handle is SymmetricAlgorithm cipher)
            {
                (cipher.Key, cipher.IV, cipher.Mode, cipher.Padding, cipher.FeedbackSize) = (Key, Vector, Mode, Padding, FeedbackSize);
            }
        }
    }

    private sealed record Signal(bool IsSet) : HandleSettings
    {
        public override void ApplyTo(object? handle)
        {
            if (handle is ManualResetEventSlim signal)
            {
                (IsSet ? (Action)signal.Set : signal.Reset)();
            }
        }
    }

    private sealed record KeyedHash(byte[] Key) : HandleSettings
    {
        public override void ApplyTo(object? handle) => (handle as KeyedHashAlgorithm)?.Key = Key;
    }
}

/// <summary>The entry assembly as a static that a job can be given, since that of a worker is the dryad tool.</summary>
internal static class EntryAssembly
{
    public static Assembly? Current
    {
        get => Assembly.GetEntryAssembly();
        set => Assembly.SetEntryAssembly(value);
    }

    public static StaticValue Here => new(new StaticPlace(typeof(EntryAssembly).GetProperty(nameof(Current))!), Current);
}
