//! The switch against its promises, and its circuits against their golden models.

use hopswitch_hdl::switch::self_test::{Counts, SelfTest, Trial};

use super::rig::Rig;
use super::stress::stress;
use super::*;
use crate::engine::Engine;
use crate::golden::Golden;
use crate::{Messages, bench};

/// Odd sizes, a buffer that is often full, and queues that are often overdue.
fn cramped(ports: usize, width: usize) -> SwitchConfig {
    let config = SwitchConfig::new(ports, width, 131).unwrap();
    SwitchConfig {
        buffer: 8 * config.page(),
        patience: 16,
        ..config
    }
    .checked()
    .unwrap()
}

fn survives_stress_and_a_reset(config: SwitchConfig, engine: Engine, packets: u64) {
    let mut rig = Rig::new(config, engine).unwrap();
    let stuck = Packet {
        bytes: vec![7; 3],
        ..Packet::default()
    }
    .beat(0, config.width);
    for _ in 0..100 {
        rig.tick(&vec![Some(stuck); config.ports], &vec![false; config.ports])
            .unwrap();
    }
    rig.reset().unwrap();
    stress(&mut rig, packets, 1).unwrap();
}

#[test]
fn the_switch_keeps_its_promises_on_the_native_engine() {
    survives_stress_and_a_reset(cramped(3, 8), Engine::Native, 200);
}

#[test]
#[ignore = "needs Verilator"]
fn the_switch_keeps_its_promises_on_verilator() {
    survives_stress_and_a_reset(cramped(3, 4), Engine::Verilator, 20_000);
}

/// Every input floods the outputs `flooded(input)` with longest packets of the top class.
/// Returns how long each of some packets of the lowest class, from input 0 to 1, took.
fn waits_under_overload(config: SwitchConfig, flooded: impl Fn(usize, u64) -> usize) -> Vec<u64> {
    let (ports, width) = (config.ports, config.width);
    let mut switch = GoldenSwitch::new(config);
    let mut sending: Vec<Vec<Beat>> = vec![Vec::new(); ports];
    let (mut count, mut entered, mut is_inside, mut waits) = (0, 0, false, Vec::new());
    for cycle in 0..4 * config.longest_wait() as u64 {
        let beats: Vec<Option<Beat>> = (0..ports)
            .map(|port| {
                if sending[port].is_empty() {
                    count += 1;
                    let is_probe =
                        port == 0 && cycle > 500 && !std::mem::replace(&mut is_inside, true);
                    let (destination, class) = if is_probe {
                        (1, 0)
                    } else {
                        (flooded(port, count) as u8, 3)
                    };
                    let packet = Packet {
                        source: 0,
                        destination,
                        class,
                        bytes: vec![0; config.longest],
                    };
                    sending[port] = (0..config.longest)
                        .step_by(width)
                        .rev()
                        .map(|offset| packet.beat(offset, width))
                        .collect();
                }
                sending[port].pop_if(|_| switch.is_ready(port))
            })
            .collect();
        if beats[0].is_some_and(|beat| beat.class == 0) {
            entered = cycle;
        }
        if switch
            .offered(1)
            .is_some_and(|beat| beat.class == 0 && beat.last)
        {
            waits.push(cycle - entered);
            is_inside = false;
        }
        switch.tick(&beats, &vec![true; ports]);
    }
    waits
}

#[test]
fn the_lowest_class_yields_to_the_highest_but_leaves_within_the_bound() {
    let config = SwitchConfig::for_cu();
    let floods: [fn(usize, u64) -> usize; 3] = [
        |_, _| 1,
        |input, _| input,
        |_, count| (count * count / 7 % 4) as usize,
    ];
    for (case, flood) in floods.into_iter().enumerate() {
        let waits = waits_under_overload(config, flood);
        let longest = waits.iter().copied().max().unwrap_or(0) as usize;
        assert!(
            waits.len() >= 4 && longest <= config.longest_wait(),
            "flood {case}: {waits:?}"
        );
        assert!(
            (2 * config.patience..5 * config.patience).contains(&longest),
            "flood {case}: {waits:?}"
        );
    }
}

fn trial(seed: u16, stop: u16, shortest: u16, longest: u16, rate: u8) -> Trial {
    Trial {
        seed,
        stop,
        end: stop + 700,
        shortest,
        longest,
        rate,
        sabotage: false,
    }
}

fn count(config: SwitchConfig, trial: Trial) -> Counts {
    let (mut reply, mut counts) = (Vec::new(), Counts::new(config.ports));
    GoldenSelfTest(config).answer(&trial.encode(), &mut reply);
    counts.add(&reply);
    counts
}

#[test]
fn the_self_test_loses_nothing_keeps_its_pace_and_notices_sabotage() {
    let config = SwitchConfig::for_cu();
    let quarter_speed = trial(1, 20_000, 128, 128, 63);
    let counts = count(config, quarter_speed);
    assert_eq!(counts.received(), counts.sent.iter().sum::<u64>());
    assert!(
        counts.bytes.iter().sum::<u64>().abs_diff(4 * 20_000) < 2000,
        "{counts:?}"
    );
    assert_eq!(counts.faults, [0; 4]);
    let sabotaged = count(
        config,
        Trial {
            sabotage: true,
            ..quarter_speed
        },
    );
    assert_eq!(sabotaged.faults.iter().sum::<u64>(), sabotaged.received());
}

fn self_test_agrees(config: SwitchConfig, trials: &[Trial], engine: Engine) {
    let requests: Messages = trials.iter().map(Trial::encode).collect();
    bench::check(
        Box::new(SelfTest::new(&config)),
        || GoldenSelfTest(config),
        &requests,
        engine,
    )
    .unwrap();
}

#[test]
fn the_self_test_agrees_on_the_native_engine() {
    let short = Trial {
        end: 260,
        ..trial(1, 200, 4, 70, 200)
    };
    self_test_agrees(
        cramped(2, 8),
        &[
            short,
            Trial {
                sabotage: true,
                ..short
            },
        ],
        Engine::Native,
    );
}

#[test]
#[ignore = "needs Verilator"]
fn the_self_test_agrees_on_verilator() {
    let sabotaged = Trial {
        sabotage: true,
        ..trial(3, 900, 4, 70, 99)
    };
    for (config, cycles) in [(cramped(3, 4), 30_000), (cramped(2, 32), 8000)] {
        let trials = [
            trial(1, cycles, 100, 131, 255),
            trial(2, 3000, 4, 9, 255),
            sabotaged,
        ];
        self_test_agrees(config, &trials, Engine::Verilator);
    }
}
