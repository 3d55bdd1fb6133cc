/* A JVM's options for its other parts: compilers, class loading, tools, and collectors that Tenure
 * does not have. They come with a command line that is reused, and are skipped with a warning. */
#include <string.h>

#include "flags/steps.h"

/* In these lists a space follows each name, and a '*' stands for any ending. */

/* Of -XX: options, JDK 25's product flags, and those of other kinds and releases that are in use.
 * In two parts, since C limits the length of a string. */
static const char *const flags[] = {
    "AbortVMOnException AbortVMOnSafepointTimeout AdaptiveSizeMajorGCDecayTimeScale "
    "AdaptiveSizePolicyInitializingSteps AdaptiveSizeThroughPutPolicy AdjustStackSizeForTLS "
    "AggressiveOpts AlignVector AllocateHeapAt AllocateInstancePrefetchLines AllocatePrefetch* "
    "AllowEnhancedClassRedefinition AllowParallelDefineClass AllowRedefinitionToAddDeleteMethods "
    "AllowUserSignalHandlers AllowVectorizeOnDemand AlwaysCompileLoopMethods AlwaysPreTouchStacks "
    "AlwaysRestoreFPU AOT* ArchiveClassesAtExit ArrayCopyLoadStoreMaxElem AsyncLogBufferSize "
    "AutoBoxCacheMax AutoCreateSharedArchive BackgroundCompilation BCEATraceLevel "
    "BiasedLockingStartupDelay BlockLayout* BytecodeVerificationLocal BytecodeVerificationRemote "
    "C1* CheckJNICalls CICompilerCount CICompilerCountPerCPU CITime ClipInlining "
    "CodeCacheExpansionSize CompactStrings CompilationMode CompileCommand CompileCommandFile "
    "CompileOnly CompilerDirectivesFile CompilerThreadPriority CompilerThreadStackSize "
    "CompileThreshold CompileThresholdScaling ConditionalMoveLimit ContendedPaddingWidth "
    "CRaCCheckpointTo CRaCRestoreFrom CreateCoredumpOnCrash CriticalJNINatives DebugNonSafepoints "
    "DiagnoseSyncOnValueBasedClasses DisableAttachMechanism DisplayVMOutput "
    "DisplayVMOutputToStderr DisplayVMOutputToStdout DoEscapeAnalysis DontCompileHugeMethods "
    "DTrace* DumpLoadedClassList DumpPerfMapAtExit DumpReplayDataOnError DumpSharedSpaces "
    "EagerJVMCI EagerXrunInit EliminateAllocationArraySizeLimit EliminateAllocations "
    "EliminateAutoBox EliminateLocks EliminateNestedLocks EnableContended "
    "EnableDynamicAgentLoading EnableJVMCI EnableJVMCIProduct ErrorFile ErrorFileToStderr "
    "ErrorFileToStdout ErrorLogTimeout EscapeAnalysisTimeout EstimateArgEscape ExecutingUnitTests "
    "ExtendedDTraceProbes ExtensiveErrorReports ExtraSharedClassListFile FilterSpuriousWakeups "
    "FlightRecorder FlightRecorderOptions ForceTimeHighResolution FreqInlineSize "
    "FullGCHeapDumpLimit G1AdaptiveIHOPNumInitialSamples G1EagerReclaimRemSetThreshold "
    "G1NumCollectionsKeepPinned G1RetainRegionLiveThresholdPercent "
    "G1SATBBufferEnqueueingThresholdPercent G1UseConcRefinement G1UsePreventiveGC "
    "G1UseReferencePrecleaning GCCardSizeInBytes GCDrainStackTargetSize "
    "GuaranteedAsyncDeflationInterval hashCode HeapDumpGzipLevel HeapFirstMaximumCompactionCount "
    "HeapMaximumCompactionInterval HeapSearchSteps IgnoreEmptyClassPaths "
    "IncreaseFirstTierCompileThresholdAt IncrementalInline InitialCodeCacheSize Inline "
    "InlineDataFile InlineFrequencyRatio InlineSmallCode InlineSynchronizedMethods "
    "InteriorEntryAlignment InterpreterProfilePercentage JavaMonitorsInStackTrace JavaPriority* "
    "LargePageHeapSizeThreshold LiveNodeCountInliningCutoff LoadExecStackDllInVMThread "
    "LockingMode LogClassLoadingCauseFor LogCompilation LogFile LogVMOutput Loop* MallocLimit "
    "ManagementServer MaxBCEAEstimateLevel MaxBCEAEstimateSize MaxFDLimit MaxInlineLevel "
    "MaxInlineSize MaxJavaStackTraceDepth MaxJNILocalCapacity MaxJumpTableSize "
    "MaxJumpTableSparseness MaxLabelRootDepth MaxLoopPad MaxNodeLimit MaxRecursiveInlineLevel "
    "MaxTrivialSize MaxVectorSize MetaspaceReclaimPolicy MethodFlushing MinInliningThreshold "
    "MinJumpTableSize MultiArrayExpandLimit NewSizeThreadIncrease NmethodSweepActivity "
    "NodeLimitFudgeFactor NonNMethodCodeHeapSize NonProfiledCodeHeapSize NUMAChunkResizeWeight "
    "NUMAInterleaveGranularity NUMASpaceResizeRate NUMAStats NumberOfLoopInstrToAlign "
    "OmitStackTraceInFastThrow OnError OnStackReplacePercentage OptimizeFill OptimizePtrCompare "
    "OptimizeStringConcat Opto* ParallelOldDeadWoodLimiterMean ParallelOldDeadWoodLimiterStdDev "
    "PartialPeel* PerBytecodeRecompilationCutoff PerBytecodeTrapLimit PerfAllowAtExitRegistration "
    "PerfBypassFileSystemCheck PerfDataMemorySize PerfDataSamplingInterval PerfDataSaveFile ",
    "PerfDataSaveToFile PerfMaxStringConstLength PerMethodRecompilationCutoff PerMethodTrapLimit "
    "PreferInterpreterNativeStubs PrefetchCopyIntervalInBytes PrefetchScanIntervalInBytes "
    "PreserveFramePointer PreTouchParallelChunkSize PrintAssembly PrintCodeCache "
    "PrintCodeCacheOnCompilation PrintCompilation PrintConcurrentLocks PrintExtendedThreadInfo "
    "PrintFlagsInitial PrintFlagsRanges PrintInlining PrintJNIResolving "
    "PrintMetaspaceStatisticsAtExit PrintNMTStatistics PrintSharedArchiveAndExit "
    "PrintStringTableStatistics PrintTieredEvents PrintVMInfoAtExit PrintWarnings "
    "ProfiledCodeHeapSize ProfileExceptionHandlers ProfileInterpreter ProfileMaturityPercentage "
    "PSChunkLargeArrays QueuedAllocationWarningCount RangeCheckElimination ReassociateInvariants "
    "RecordDynamicDumpInfo ReduceBulkZeroing ReduceFieldZeroing ReduceInitialCardMarks "
    "ReduceSignalUsage ReferencesPerThread RegisterFinalizersAtInit RelaxAccessControlCheck "
    "ReplayDataFile RequireSharedSpaces ReservedCodeCacheSize RestoreMXCSROnJNICalls "
    "RestrictContended RestrictReservedStack RewriteBytecodes RewriteFrequentPairs "
    "SegmentedCodeCache SelfDestructTimer SharedArchiveConfigFile SharedArchiveFile "
    "SharedBaseAddress SharedClassListFile SharedSymbolTableBucketSize Shenandoah* "
    "ShowCarrierFrames ShowCodeDetailsInExceptionMessages ShowHiddenFrames ShowMessageBoxOnError "
    "SplitIfBlocks StackRedPages StackReservedPages StackShadowPages StackTraceInThrowable "
    "StackYellowPages StartAggressiveSweepingAt StartAttachListener StartFlightRecording "
    "StringTableSize SuperWordLoopUnrollAnalysis SuperWordReductions SuppressFatalErrorMessage "
    "SweeperThreshold SymbolTableSize TenuredGenerationSizeSupplementDecay THPStackMitigation "
    "ThreadPriorityPolicy ThreadPriorityVerbose Tier* TraceJVMTI TrackedInitializationLimit "
    "TrapBasedNullChecks TrapBasedRangeChecks TrimNativeHeapInterval TrustFinalNonStaticFields "
    "TypeProfile* UnguardOnExecutionViolation UnlockCommercialFeatures "
    "UseAdaptiveGenerationSizePolicyAtMajorCollection "
    "UseAdaptiveGenerationSizePolicyAtMinorCollection UseAdaptiveNUMAChunkSizing "
    "UseAdaptiveSizeDecayMajorGCCost UseAdaptiveSizePolicyFootprintGoal UseAddressNop UseAES "
    "UseAESCTRIntrinsics UseAESIntrinsics UseAVX UseBASE64Intrinsics UseBimorphicInlining "
    "UseBMI1Instructions UseBMI2Instructions UseBranchProtection UseCLMUL UseCMoveUnconditionally "
    "UseCodeCacheFlushing UseCompiler UseContainerCpuShares UseCountLeadingZerosInstruction "
    "UseCountTrailingZerosInstruction UseCRC32 UseDivMod UseDynamicNumberOfCompilerThreads "
    "UseEmptySlotsInSupers UseFastAccessorMethods UseFastJNIAccessors UseFastStosb "
    "UseFastUnorderedTimeStamps UseFMA UseFPUForSpilling UseGraalJIT UseHeavyMonitors "
    "UseInlineCaches UseInterpreter UseJumpTables UseJVMCICompiler UseJVMCINativeLibrary "
    "UseLargePagesIndividualAllocation UseLoopCounter UseLoopInvariantCodeMotion UseLoopPredicate "
    "UseLSE UseMadvPopulateWrite UseNeon UseNewLongLShift UseNotificationThread "
    "UseObjectMonitorTable UseOnlyInlinedBimorphic UseOnStackReplacement UseOprofile "
    "UsePopCountInstruction UseProfiledLoopPredicate UserThreadWaitAttemptsAtExit UseRTMLocking "
    "UseSHA UseSharedSpaces UseSignalChaining UseSSE UseSSE42Intrinsics UseStoreImmI16 "
    "UseSubwordForMaxVector UseSuperWord UseSVE UseSystemMemoryBarrier UseThreadPriorities "
    "UseTypeProfile UseTypeSpeculation UseUnalignedLoadStores UseVectorCmov UseXmm* UseXMM* "
    "ValueMap* ValueSearchLimit VerifyDuringStartup VerifySharedSpaces VMThreadPriority "
    "VMThreadStackSize YoungGenerationSizeSupplementDecay ZAllocationSpikeTolerance "
    "ZCollectionInterval* ZFragmentationLimit ZGenerational ZProactive ZUncommit ZUncommitDelay "
    "ZVerifyViews ZYoungCompactionLimit "};

static const char launcher_options[] =
    "-D* -server -client -ea -ea:* -da -da:* -esa -dsa -enableassertions* -disableassertions* "
    "-enablesystemassertions -disablesystemassertions -javaagent:* -agentlib:* -agentpath:* "
    "-verbose -verbose:class -verbose:jni -verbose:module -showversion -noverify -Xbatch "
    "-Xbootclasspath* -Xcheck:jni -Xcomp -Xdebug -Xdiag -Xint -Xmixed -Xrs -Xrunjdwp:* -Xshare:* "
    "-XshowSettings* -Xverify* --enable-preview --show-version --finalization --illegal-access "
    "--illegal-native-access --sun-misc-unsafe-memory-access ";

/* Their value follows '=', or is the next word. */
static const char launcher_options_with_value[] =
    "-cp -classpath --class-path -p --module-path --upgrade-module-path --add-modules "
    "--limit-modules --add-opens --add-exports --add-reads --patch-module --enable-native-access ";

static bool is_listed(const char *list, const char *name, size_t length) {
    for (size_t size; *list; list += size + 1) {
        size = strcspn(list, " ");
        bool is_open = list[size - 1] == '*';
        if ((is_open ? length >= size - 1 : length == size) && !strncmp(list, name, size - is_open))
            return true;
    }
    return false;
}

size_t tn_foreign_words(char *const *words) {
    const char *word = words[0];
    size_t length = strcspn(word, "=");
    if (is_listed(launcher_options_with_value, word, length))
        return word[length] || !words[1] ? 1 : 2;
    if (strncmp(word, "-XX:", 4) != 0) return is_listed(launcher_options, word, length);
    const char *name = word + 4 + (word[4] == '+' || word[4] == '-');
    length = strcspn(name, "=:"); /* -XX:StartFlightRecording:filename=... */
    return is_listed(flags[0], name, length) || is_listed(flags[1], name, length);
}
