using System.Collections.Concurrent;
using System.Diagnostics.Tracing;
using System.Reflection;

namespace DryadNet.Bench;

/// <summary>Notes each method that this process has to compile before its first call, because no ReadyToRun image has it.</summary>
internal sealed class ProfileRecorder : EventListener
{
    private const EventKeywords Jit = (EventKeywords)0x10;
    private const uint IsDynamic = 1;
    private const uint Tier0 = 3;
    private const uint InstrumentedTier0 = 6;

    private readonly ConcurrentQueue<nint> _compiled = [];

    public MethodBase[] Stop()
    {
        // Events arrive a little after they happen.
        for (int count = -1; count != _compiled.Count; Thread.Sleep(500))
        {
            count = _compiled.Count;
        }

        Dispose();

        // The public lookup wants to be told a generic type's instantiation, which is what is being asked.
        MethodInfo lookup = typeof(object)
            .GetType()
            .GetMethods(BindingFlags.Static | BindingFlags.NonPublic)
            .Single(method =>
                method.Name == "GetMethodBase" && method.GetParameters() is [_, { ParameterType.Name: "IRuntimeMethodInfo" }]
            );
        FieldInfo value = typeof(RuntimeMethodHandle).GetFields(BindingFlags.Instance | BindingFlags.NonPublic).Single();
        return
        [
            .. _compiled
                .Distinct()
                .Select(id => (MethodBase)lookup.Invoke(null, [null, value.GetValue(RuntimeMethodHandle.FromIntPtr(id))])!),
        ];
    }

    protected override void OnEventSourceCreated(EventSource eventSource)
    {
        if (eventSource.Name == "Microsoft-Windows-DotNETRuntime")
        {
            EnableEvents(eventSource, EventLevel.Verbose, Jit);
        }
    }

    protected override void OnEventWritten(EventWrittenEventArgs eventData)
    {
        if (eventData.EventName?.StartsWith("MethodLoadVerbose", StringComparison.Ordinal) == true)
        {
            T Field<T>(string name) => (T)eventData.Payload![eventData.PayloadNames!.IndexOf(name)]!;
            uint flags = Field<uint>("MethodFlags");
            if ((flags & IsDynamic) == 0 && ((flags >> 7) & 7) is Tier0 or InstrumentedTier0)
            {
                _compiled.Enqueue((nint)Field<ulong>("MethodID"));
            }
        }
    }
}
